! The maps of <fragtune/map.h>, where their rules are given. Compile it after fragtune.f90.
!
! Kernels are bind(c) functions, and recursive if there are several workers. `costs` is optional,
! with one for each item. Sizes are in bytes, as c_sizeof gives them.
module fragtune_maps
    use, intrinsic :: iso_c_binding
    use fragtune
    implicit none
    private
    public :: fragtune_map_items, fragtune_map_range, fragtune_map_varying
    public :: fragtune_array, fragtune_range, FRAGTUNE_IN, FRAGTUNE_OUT, FRAGTUNE_INOUT
    public :: fragtune_bytes, fragtune_allocate, fragtune_free

    integer(c_int), parameter :: FRAGTUNE_IN = 1, FRAGTUNE_OUT = 2, FRAGTUNE_INOUT = 3

    ! As in fragtune_array(c_loc(x), c_sizeof(x(1)), FRAGTUNE_IN). An element may be a column.
    type, bind(c) :: fragtune_array
        type(c_ptr) :: data
        integer(c_size_t) :: element_size
        integer(c_int) :: access
    end type

    ! Reach an array with c_f_pointer(range%arrays(1), x, [range%count]). Then x(i) is item
    ! range%first + i of range%rank.
    type, bind(c) :: fragtune_range
        integer(c_size_t) :: first, count
        integer(c_int) :: rank
        type(c_ptr) :: arrays(32)
    end type

    type, bind(c) :: fragtune_bytes
        type(c_ptr) :: data = c_null_ptr
        integer(c_size_t) :: size = 0
    end type

    type, bind(c) :: c_loop
        type(c_ptr) :: name
        integer(c_size_t) :: count
        type(c_ptr) :: context
        type(c_ptr) :: costs = c_null_ptr
        type(c_funptr) :: progress = c_null_funptr
        integer(c_int64_t) :: reserved(7) = 0
    end type

    abstract interface
        integer(c_int) function range_kernel(range, context) bind(c)
            import
            type(fragtune_range), intent(in) :: range
            type(c_ptr), value :: context
        end function

        ! Set `outcome` with fragtune_allocate.
        integer(c_int) function varying_kernel(item, size, outcome, context) bind(c)
            import
            type(c_ptr), value :: item, context
            integer(c_size_t), value :: size
            type(fragtune_bytes), intent(inout) :: outcome
        end function
    end interface

    interface
        integer(c_int) function c_map_items(handle, loop, kernel, items, item_size, results, &
                                            result_size) bind(c, name="fragtune_map_items")
            import
            type(c_ptr), value :: handle
            type(c_loop), intent(in) :: loop
            type(c_funptr), value :: kernel
            type(*), intent(in) :: items(*)
            type(*), intent(inout) :: results(*)
            integer(c_size_t), value :: item_size, result_size
        end function

        integer(c_int) function c_map_range(handle, loop, kernel, arrays, array_count) &
            bind(c, name="fragtune_map_range")
            import
            type(c_ptr), value :: handle
            type(c_loop), intent(in) :: loop
            type(c_funptr), value :: kernel
            type(fragtune_array), intent(in) :: arrays(*)
            integer(c_size_t), value :: array_count
        end function

        integer(c_int) function c_map_varying(handle, loop, kernel, items, results) &
            bind(c, name="fragtune_map_varying")
            import
            type(c_ptr), value :: handle
            type(c_loop), intent(in) :: loop
            type(c_funptr), value :: kernel
            type(fragtune_bytes), intent(in) :: items(*)
            type(fragtune_bytes), intent(inout) :: results(*)
        end function

        integer(c_int) function c_fail_phase(handle, message) bind(c, name="fragtune_fail_phase")
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: message(*)
        end function

        type(c_ptr) function c_malloc(size) bind(c, name="malloc")
            import
            integer(c_size_t), value :: size
        end function

        subroutine c_free(memory) bind(c, name="free")
            import
            type(c_ptr), value :: memory
        end subroutine
    end interface

contains

    ! The loop points into `text` and `kept_costs`, which the caller keeps during the map.
    type(c_loop) function make_loop(runtime, name, context, count, costs, text, kept_costs) result(loop)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        type(c_ptr), intent(in) :: context
        integer, intent(in) :: count
        real(c_double), intent(in), optional :: costs(:)
        character(:, kind=c_char), allocatable, target, intent(out) :: text
        real(c_double), allocatable, target, intent(out) :: kept_costs(:)

        text = trim(name)//c_null_char
        loop = c_loop(c_loc(text), count, context)
        if (present(costs) .and. count > 0) then
            if (size(costs) >= count) then
                kept_costs = costs(:count)
                loop%costs = c_loc(kept_costs)
            else if (c_fail_phase(runtime%handle, "a map has fewer costs than items"//c_null_char) /= 0) then
                loop%count = 0
            end if
        end if
    end function

    integer function fragtune_map_items(runtime, name, kernel, context, count, items, item_size, &
                                        results, result_size, costs) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        procedure(fragtune_map_kernel) :: kernel
        type(c_ptr), intent(in) :: context
        integer, intent(in) :: count
        type(*), intent(in) :: items(*)
        type(*), intent(inout) :: results(*)
        integer(c_size_t), intent(in) :: item_size, result_size
        real(c_double), intent(in), optional :: costs(:)
        character(:, kind=c_char), allocatable, target :: text
        real(c_double), allocatable, target :: kept_costs(:)
        type(c_loop) :: loop

        loop = make_loop(runtime, name, context, count, costs, text, kept_costs)
        status = c_map_items(runtime%handle, loop, c_funloc(kernel), items, item_size, results, &
                             result_size)
    end function

    integer function fragtune_map_range(runtime, name, kernel, context, count, arrays, costs) &
        result(status)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        procedure(range_kernel) :: kernel
        type(c_ptr), intent(in) :: context
        integer, intent(in) :: count
        type(fragtune_array), intent(in) :: arrays(:)
        real(c_double), intent(in), optional :: costs(:)
        character(:, kind=c_char), allocatable, target :: text
        real(c_double), allocatable, target :: kept_costs(:)
        type(c_loop) :: loop

        loop = make_loop(runtime, name, context, count, costs, text, kept_costs)
        status = c_map_range(runtime%handle, loop, c_funloc(kernel), arrays, size(arrays, kind=c_size_t))
    end function

    ! Give each result to fragtune_free.
    integer function fragtune_map_varying(runtime, name, kernel, context, items, results, costs) &
        result(status)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        procedure(varying_kernel) :: kernel
        type(c_ptr), intent(in) :: context
        type(fragtune_bytes), intent(in) :: items(:)
        type(fragtune_bytes), intent(out) :: results(size(items))
        real(c_double), intent(in), optional :: costs(:)
        character(:, kind=c_char), allocatable, target :: text
        real(c_double), allocatable, target :: kept_costs(:)
        type(c_loop) :: loop

        loop = make_loop(runtime, name, context, size(items), costs, text, kept_costs)
        status = c_map_varying(runtime%handle, loop, c_funloc(kernel), items, results)
    end function

    ! Its data is c_null_ptr if there is no memory.
    recursive type(fragtune_bytes) function fragtune_allocate(size)
        integer(c_size_t), intent(in) :: size

        fragtune_allocate = fragtune_bytes(c_malloc(max(size, 1_c_size_t)), size)
    end function

    impure elemental subroutine fragtune_free(bytes)
        type(fragtune_bytes), intent(inout) :: bytes

        call c_free(bytes%data)
        bytes = fragtune_bytes()
    end subroutine
end module
