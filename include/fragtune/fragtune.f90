! fragtune for Fortran: fragtune_map of <fragtune/runtime.h>, <fragtune/blocks.h> and the
! annotations of <fragtune/annotate.h>, where their rules are given. Compile this file with your
! program, since every compiler has its own format of modules, and link with -lfragtune.
! fragtune_maps.f90 and fragtune_graph.f90 hold the other maps and the graph API.
module fragtune
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: fragtune_runtime, fragtune_map_kernel
    public :: fragtune_init, fragtune_map, fragtune_finalize, fragtune_last_error, fragtune_fail
    public :: fragtune_region_begin, fragtune_region_end, fragtune_phase_end
    public :: fragtune_blocks, fragtune_blocks_create, fragtune_blocks_destroy
    public :: fragtune_blocks_add, fragtune_blocks_remove, fragtune_blocks_each
    public :: fragtune_blocks_send, fragtune_blocks_exchange, fragtune_blocks_balance
    public :: fragtune_blocks_publish, fragtune_blocks_find, fragtune_blocks_count
    public :: fragtune_blocks_at, fragtune_blocks_limit_memory, fragtune_blocks_owner
    public :: fragtune_blocks_link, fragtune_blocks_unlink, fragtune_blocks_weigh
    public :: fragtune_blocks_epoch

    type :: fragtune_runtime
        type(c_ptr) :: handle = c_null_ptr  ! the C runtime
    end type

    ! By the language's rules this is mpi_f08's type, so programs without that module can do too.
    type, bind(c) :: MPI_Comm
        integer(c_int) :: MPI_VAL
    end type

    ! The communicator is that of `use mpi` or of `use mpi_f08`.
    interface fragtune_init
        module procedure init_from_integer, init_from_type
    end interface

    ! Ids are integer(c_int64_t), sizes are bytes as integer(c_size_t), and a block is its c_loc.
    type :: fragtune_blocks
        private
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c) :: c_block_type
        type(c_funptr) :: size, pack, unpack, destroy
        type(c_ptr) :: context
        integer(c_int64_t) :: reserved(11) = 0
    end type

    abstract interface
        ! Reach the arguments with c_f_pointer. Return zero, or anything else to fail the map.
        ! With several workers, declare it recursive, so that its variables are each thread's own.
        function fragtune_map_kernel(item, outcome, context) bind(c) result(status)
            import :: c_int, c_ptr
            type(c_ptr), value :: item, outcome, context
            integer(c_int) :: status
        end function

        integer(c_size_t) function block_size(block, context) bind(c)
            import
            type(c_ptr), value :: block, context
        end function

        subroutine block_pack(block, bytes, context) bind(c)
            import
            type(c_ptr), value :: block, bytes, context
        end subroutine

        type(c_ptr) function block_unpack(id, bytes, size, context) bind(c)
            import
            integer(c_int64_t), value :: id
            type(c_ptr), value :: bytes, context
            integer(c_size_t), value :: size
        end function

        subroutine block_destroy(block, context) bind(c)
            import
            type(c_ptr), value :: block, context
        end subroutine

        integer(c_int) function block_kernel(id, block, context) bind(c)
            import
            integer(c_int64_t), value :: id
            type(c_ptr), value :: block, context
        end function

        integer(c_int) function block_receiver(id, block, from, bytes, size, context) bind(c)
            import
            integer(c_int64_t), value :: id, from
            type(c_ptr), value :: block, bytes, context
            integer(c_size_t), value :: size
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

        integer(c_int) function c_blocks_add(handle, id, block) bind(c, name="fragtune_blocks_add")
            import
            type(c_ptr), value :: handle, block
            integer(c_int64_t), value :: id
        end function

        integer(c_int) function c_blocks_remove(handle, id) bind(c, name="fragtune_blocks_remove")
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: id
        end function

        integer(c_int) function c_blocks_send(handle, from, to, bytes, size) &
            bind(c, name="fragtune_blocks_send")
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: from, to
            type(*), intent(in) :: bytes(*)
            integer(c_size_t), value :: size
        end function

        integer(c_int) function c_blocks_balance(handle) bind(c, name="fragtune_blocks_balance")
            import
            type(c_ptr), value :: handle
        end function

        integer(c_int) function c_blocks_publish(handle) bind(c, name="fragtune_blocks_publish")
            import
            type(c_ptr), value :: handle
        end function

        type(c_ptr) function c_blocks_find(handle, id) bind(c, name="fragtune_blocks_find")
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: id
        end function

        integer(c_size_t) function c_blocks_count(handle) bind(c, name="fragtune_blocks_count")
            import
            type(c_ptr), value :: handle
        end function

        integer(c_int) function c_blocks_limit_memory(handle, bytes) &
            bind(c, name="fragtune_blocks_limit_memory")
            import
            type(c_ptr), value :: handle
            integer(c_size_t), value :: bytes
        end function

        integer(c_int) function c_blocks_owner(handle, id, rank) &
            bind(c, name="fragtune_blocks_owner")
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: id
            integer(c_int), intent(out) :: rank
        end function

        integer(c_int) function c_blocks_link(handle, from, to, bytes) &
            bind(c, name="fragtune_blocks_link")
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: from, to
            integer(c_size_t), value :: bytes
        end function

        integer(c_int) function c_blocks_unlink(handle, from, to) &
            bind(c, name="fragtune_blocks_unlink")
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: from, to
        end function

        integer(c_int) function c_blocks_weigh(handle, id, weight) &
            bind(c, name="fragtune_blocks_weigh")
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: id
            real(c_double), value :: weight
        end function

        integer(c_int64_t) function c_blocks_epoch(handle) bind(c, name="fragtune_blocks_epoch")
            import
            type(c_ptr), value :: handle
        end function

        integer(c_int) function c_blocks_create(runtime, name, kind, handle) &
            bind(c, name="fragtune_blocks_create")
            import
            type(c_ptr), value :: runtime
            character(kind=c_char), intent(in) :: name(*)
            type(c_block_type), intent(in) :: kind
            type(c_ptr), intent(out) :: handle
        end function

        integer(c_int) function c_blocks_destroy(handle) bind(c, name="fragtune_blocks_destroy")
            import
            type(c_ptr), value :: handle
        end function

        integer(c_int) function c_blocks_each(handle, name, kernel, context) &
            bind(c, name="fragtune_blocks_each")
            import
            type(c_ptr), value :: handle, context
            character(kind=c_char), intent(in) :: name(*)
            type(c_funptr), value :: kernel
        end function

        integer(c_int) function c_blocks_exchange(handle, receiver, context) &
            bind(c, name="fragtune_blocks_exchange")
            import
            type(c_ptr), value :: handle, context
            type(c_funptr), value :: receiver
        end function

        type(c_ptr) function c_blocks_at(handle, index, id) bind(c, name="fragtune_blocks_at")
            import
            type(c_ptr), value :: handle
            integer(c_size_t), value :: index
            integer(c_int64_t), intent(out), optional :: id
        end function

        integer(c_int) function c_fail(message) bind(c, name="fragtune_fail")
            import
            character(kind=c_char), intent(in) :: message(*)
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

    ! settings are assignments as in tuned.conf, parted by blanks.
    integer function init_from_integer(comm, runtime, settings) result(status)
        integer, intent(in) :: comm
        type(fragtune_runtime), intent(out) :: runtime
        character(*), intent(in), optional :: settings

        if (present(settings)) then
            status = c_init(int(comm, c_int), settings//c_null_char, runtime%handle)
        else
            status = c_init(int(comm, c_int), c_null_char, runtime%handle)
        end if
    end function

    integer function init_from_type(comm, runtime, settings) result(status)
        type(MPI_Comm), intent(in) :: comm
        type(fragtune_runtime), intent(out) :: runtime
        character(*), intent(in), optional :: settings

        status = init_from_integer(int(comm%MPI_VAL), runtime, settings)
    end function

    ! For a kernel: status = fragtune_fail("no root") puts these words in every rank's message.
    recursive integer(c_int) function fragtune_fail(message)
        character(*), intent(in) :: message

        fragtune_fail = c_fail(trim(message)//c_null_char)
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

    integer function fragtune_blocks_create(runtime, name, size, pack, unpack, destroy, context, &
                                            blocks)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        procedure(block_size) :: size
        procedure(block_pack) :: pack
        procedure(block_unpack) :: unpack
        procedure(block_destroy) :: destroy
        type(c_ptr), intent(in) :: context
        type(fragtune_blocks), intent(out) :: blocks
        type(c_block_type) :: kind

        kind = c_block_type(c_funloc(size), c_funloc(pack), c_funloc(unpack), c_funloc(destroy), &
                            context)
        fragtune_blocks_create = c_blocks_create(runtime%handle, trim(name)//c_null_char, kind, &
                                                 blocks%handle)
    end function

    integer function fragtune_blocks_destroy(blocks)
        type(fragtune_blocks), intent(inout) :: blocks

        fragtune_blocks_destroy = c_blocks_destroy(blocks%handle)
        blocks%handle = c_null_ptr
    end function

    integer function fragtune_blocks_each(blocks, name, kernel, context)
        type(fragtune_blocks), intent(in) :: blocks
        character(*), intent(in) :: name
        procedure(block_kernel) :: kernel
        type(c_ptr), intent(in) :: context

        fragtune_blocks_each = c_blocks_each(blocks%handle, trim(name)//c_null_char, &
                                             c_funloc(kernel), context)
    end function

    integer function fragtune_blocks_exchange(blocks, receiver, context)
        type(fragtune_blocks), intent(in) :: blocks
        procedure(block_receiver) :: receiver
        type(c_ptr), intent(in) :: context

        fragtune_blocks_exchange = c_blocks_exchange(blocks%handle, c_funloc(receiver), context)
    end function

    ! The index counts from 1.
    type(c_ptr) function fragtune_blocks_at(blocks, index, id)
        type(fragtune_blocks), intent(in) :: blocks
        integer, intent(in) :: index
        integer(c_int64_t), intent(out), optional :: id

        fragtune_blocks_at = c_blocks_at(blocks%handle, int(index - 1, c_size_t), id)
    end function

    integer function fragtune_blocks_add(blocks, id, block)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: id
        type(c_ptr), intent(in) :: block

        fragtune_blocks_add = c_blocks_add(blocks%handle, id, block)
    end function

    integer function fragtune_blocks_remove(blocks, id)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: id

        fragtune_blocks_remove = c_blocks_remove(blocks%handle, id)
    end function

    integer function fragtune_blocks_send(blocks, from, to, bytes, size)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: from, to
        type(*), intent(in) :: bytes(*)
        integer(c_size_t), intent(in) :: size

        fragtune_blocks_send = c_blocks_send(blocks%handle, from, to, bytes, size)
    end function

    integer function fragtune_blocks_balance(blocks)
        type(fragtune_blocks), intent(in) :: blocks

        fragtune_blocks_balance = c_blocks_balance(blocks%handle)
    end function

    integer function fragtune_blocks_publish(blocks)
        type(fragtune_blocks), intent(in) :: blocks

        fragtune_blocks_publish = c_blocks_publish(blocks%handle)
    end function

    type(c_ptr) function fragtune_blocks_find(blocks, id)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: id

        fragtune_blocks_find = c_blocks_find(blocks%handle, id)
    end function

    integer(c_size_t) function fragtune_blocks_count(blocks)
        type(fragtune_blocks), intent(in) :: blocks

        fragtune_blocks_count = c_blocks_count(blocks%handle)
    end function

    integer function fragtune_blocks_limit_memory(blocks, bytes)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_size_t), intent(in) :: bytes

        fragtune_blocks_limit_memory = c_blocks_limit_memory(blocks%handle, bytes)
    end function

    integer function fragtune_blocks_owner(blocks, id, rank)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: id
        integer(c_int), intent(out) :: rank

        fragtune_blocks_owner = c_blocks_owner(blocks%handle, id, rank)
    end function

    integer function fragtune_blocks_link(blocks, from, to, bytes)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: from, to
        integer(c_size_t), intent(in) :: bytes

        fragtune_blocks_link = c_blocks_link(blocks%handle, from, to, bytes)
    end function

    integer function fragtune_blocks_unlink(blocks, from, to)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: from, to

        fragtune_blocks_unlink = c_blocks_unlink(blocks%handle, from, to)
    end function

    integer function fragtune_blocks_weigh(blocks, id, weight)
        type(fragtune_blocks), intent(in) :: blocks
        integer(c_int64_t), intent(in) :: id
        real(c_double), intent(in) :: weight

        fragtune_blocks_weigh = c_blocks_weigh(blocks%handle, id, weight)
    end function

    integer(c_int64_t) function fragtune_blocks_epoch(blocks)
        type(fragtune_blocks), intent(in) :: blocks

        fragtune_blocks_epoch = c_blocks_epoch(blocks%handle)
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
