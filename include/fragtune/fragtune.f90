! fragtune for Fortran: fragtune_map of <fragtune/runtime.h> and the annotations of
! <fragtune/annotate.h>, where their rules are given. Compile this file with your program, since
! every compiler has its own format of modules, and link with -lfragtune.
module fragtune
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: fragtune_runtime, fragtune_map_kernel
    public :: fragtune_init, fragtune_map, fragtune_finalize, fragtune_last_error
    public :: fragtune_region_begin, fragtune_region_end, fragtune_phase_end

    type :: fragtune_runtime
        private
        type(c_ptr) :: handle = c_null_ptr
    end type

    abstract interface
        ! Reach the arguments with c_f_pointer. Return zero, or anything else to fail the map.
        ! With several workers, declare it recursive, so that its variables are each thread's own.
        function fragtune_map_kernel(item, outcome, context) bind(c) result(status)
            import :: c_int, c_ptr
            type(c_ptr), value :: item, outcome, context
            integer(c_int) :: status
        end function
    end interface

    ! The item may be a 32-bit or a 64-bit integer.
    interface fragtune_region_begin
        module procedure region_begin_32, region_begin_64
    end interface

    interface
        subroutine fragtune_region_end() bind(c, name="fragtune_fortran_region_end")
        end subroutine

        subroutine fragtune_phase_end() bind(c, name="fragtune_fortran_phase_end")
        end subroutine

        subroutine c_region_begin(name, item) bind(c, name="fragtune_fortran_region_begin")
            import :: c_char, c_long
            character(kind=c_char), intent(in) :: name(*)
            integer(c_long), value :: item
        end subroutine

        integer(c_int) function c_init(comm, settings, handle) bind(c, name="fragtune_fortran_init")
            import :: c_char, c_int, c_ptr
            integer(c_int), value :: comm
            character(kind=c_char), intent(in) :: settings(*)
            type(c_ptr), intent(out) :: handle
        end function

        integer(c_int) function c_map(handle, name, kernel, context, count, items, item_size, &
                                      results, result_size) bind(c, name="fragtune_map")
            import :: c_char, c_funptr, c_int, c_ptr, c_size_t
            type(c_ptr), value :: handle, context
            character(kind=c_char), intent(in) :: name(*)
            type(c_funptr), value :: kernel
            integer(c_size_t), value :: count, item_size, result_size
            type(*), intent(in) :: items(*)
            type(*), intent(inout) :: results(*)
        end function

        integer(c_int) function c_finalize(handle) bind(c, name="fragtune_finalize")
            import :: c_int, c_ptr
            type(c_ptr), value :: handle
        end function

        type(c_ptr) function c_last_error() bind(c, name="fragtune_last_error")
            import :: c_ptr
        end function

        integer(c_size_t) function c_length(text) bind(c, name="strlen")
            import :: c_ptr, c_size_t
            type(c_ptr), value :: text
        end function
    end interface

contains

    ! comm is an integer handle: with mpi_f08, pass comm%MPI_VAL. settings are assignments as in
    ! tuned.conf, parted by blanks.
    integer function fragtune_init(comm, runtime, settings)
        integer, intent(in) :: comm
        type(fragtune_runtime), intent(out) :: runtime
        character(*), intent(in), optional :: settings

        if (present(settings)) then
            fragtune_init = c_init(int(comm, c_int), settings//c_null_char, runtime%handle)
        else
            fragtune_init = c_init(int(comm, c_int), c_null_char, runtime%handle)
        end if
    end function

    ! The sizes are in bytes, as c_sizeof(items(1)) gives them.
    integer function fragtune_map(runtime, name, kernel, context, count, items, item_size, &
                                  results, result_size)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        procedure(fragtune_map_kernel) :: kernel
        type(c_ptr), intent(in) :: context
        integer, intent(in) :: count
        type(*), intent(in) :: items(*)
        type(*), intent(inout) :: results(*)
        integer(c_size_t), intent(in) :: item_size, result_size

        fragtune_map = c_map(runtime%handle, trim(name)//c_null_char, c_funloc(kernel), context, &
                             int(count, c_size_t), items, item_size, results, result_size)
    end function

    integer function fragtune_finalize(runtime)
        type(fragtune_runtime), intent(inout) :: runtime

        fragtune_finalize = c_finalize(runtime%handle)
        runtime%handle = c_null_ptr
    end function

    function fragtune_last_error() result(message)
        character(:), allocatable :: message
        character(kind=c_char), pointer :: letters(:)
        integer :: i

        call c_f_pointer(c_last_error(), letters, [c_length(c_last_error())])
        allocate (character(size(letters)) :: message)
        do i = 1, size(letters)
            message(i:i) = letters(i)
        end do
    end function

    recursive subroutine region_begin_32(name, item)
        character(*), intent(in) :: name
        integer(c_int32_t), intent(in) :: item

        call c_region_begin(trim(name)//c_null_char, int(item, c_long))
    end subroutine

    recursive subroutine region_begin_64(name, item)
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in) :: item

        call c_region_begin(trim(name)//c_null_char, int(item, c_long))
    end subroutine

end module
