! A ring of blocks in Fortran. All start on rank 0, and each passes its values to the next.
module ring
    use, intrinsic :: iso_c_binding
    use fragtune
    implicit none

    integer(c_int64_t), parameter :: ring_length = 12
    type(fragtune_blocks) :: blocks

    type :: patch
        real(c_double), allocatable :: values(:)
    end type

contains

    integer(c_size_t) function size_of(block, context) bind(c)
        type(c_ptr), value :: block, context
        type(patch), pointer :: own

        call c_f_pointer(block, own)
        size_of = 8*size(own%values)
    end function

    subroutine pack_patch(block, bytes, context) bind(c)
        type(c_ptr), value :: block, bytes, context
        type(patch), pointer :: own
        real(c_double), pointer :: values(:)

        call c_f_pointer(block, own)
        call c_f_pointer(bytes, values, [size(own%values)])
        values = own%values
    end subroutine

    type(c_ptr) function unpack_patch(id, bytes, size, context) bind(c)
        integer(c_int64_t), value :: id
        type(c_ptr), value :: bytes, context
        integer(c_size_t), value :: size
        type(patch), pointer :: own

        allocate (own)
        unpack_patch = c_loc(own)
        if (take(id, unpack_patch, id, bytes, size, context) /= 0) unpack_patch = c_null_ptr
    end function

    subroutine destroy_patch(block, context) bind(c)
        type(c_ptr), value :: block, context
        type(patch), pointer :: own

        call c_f_pointer(block, own)
        deallocate (own)
    end subroutine

    integer(c_int) function pass_on(id, block, context) bind(c)
        integer(c_int64_t), value :: id
        type(c_ptr), value :: block, context
        type(patch), pointer :: own

        call c_f_pointer(block, own)
        pass_on = fragtune_blocks_send(blocks, id, mod(id + 1, ring_length), own%values + 1, &
                                       size_of(block, context))
    end function

    integer(c_int) function take(id, block, from, bytes, size, context) bind(c)
        integer(c_int64_t), value :: id, from
        type(c_ptr), value :: block, bytes, context
        integer(c_size_t), value :: size
        type(patch), pointer :: own
        real(c_double), pointer :: values(:)

        call c_f_pointer(block, own)
        call c_f_pointer(bytes, values, [size/8])
        own%values = values
        take = 0
    end function

end module

program check_blocks
    use mpi
    use ring
    implicit none

    type(fragtune_runtime) :: runtime
    type(patch), pointer :: own
    integer(c_int64_t) :: id
    integer :: rank, owner, code, i

    call MPI_Init(code)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
    if (fragtune_init(MPI_COMM_WORLD, runtime) /= 0) error stop "init"
    if (fragtune_blocks_create(runtime, "ring", size_of, pack_patch, unpack_patch, destroy_patch, &
                               c_null_ptr, blocks) /= 0) error stop "create"
    do id = 0, merge(ring_length - 1, -1_c_int64_t, rank == 0)
        allocate (own)
        own%values = [(real(id, c_double), i=1, 5)]
        if (fragtune_blocks_add(blocks, id, c_loc(own)) /= 0) error stop "add"
    end do
    if (fragtune_blocks_limit_memory(blocks, int(8*5*8, c_size_t)) /= 0) error stop "limit"
    do i = 1, int(ring_length)
        if (fragtune_blocks_each(blocks, "pass on", pass_on, c_null_ptr) /= 0) error stop "each"
        if (fragtune_blocks_exchange(blocks, take, c_null_ptr) /= 0) error stop "exchange"
        if (fragtune_blocks_balance(blocks) /= 0) error stop "balance"
    end do
    if (fragtune_blocks_count(blocks) < 4) error stop "nothing moved"
    do i = 1, int(fragtune_blocks_count(blocks))
        call c_f_pointer(fragtune_blocks_at(blocks, i, id), own)
        if (any(nint(own%values) /= id + ring_length)) error stop "values"
        if (fragtune_blocks_owner(blocks, id, owner) /= 0) error stop "owner"
        if (owner /= rank) error stop "the owner's rank"
    end do
    if (fragtune_blocks_destroy(blocks) /= 0) error stop "destroy"
    if (fragtune_finalize(runtime) /= 0) error stop "finalize"
    call MPI_Finalize(code)
end program
