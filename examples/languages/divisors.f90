! Counts divisors. The higher a rank, the longer its numbers take.
!     mpifort -O2 $(pkg-config --variable=includedir fragtune)/fragtune/*.f90 divisors.f90 \
!         $(pkg-config --libs fragtune) && mpirun -np 2 ./a.out
module kernels
    use, intrinsic :: iso_c_binding
    use fragtune_maps
    implicit none
contains
    recursive integer(c_int) function count_divisors(range, context) bind(c) result(status)
        type(fragtune_range), intent(in) :: range
        type(c_ptr), value :: context
        integer(c_int), pointer :: numbers(:), counts(:)
        integer :: i, j

        call c_f_pointer(range%arrays(1), numbers, [range%count])
        call c_f_pointer(range%arrays(2), counts, [range%count])
        do i = 1, size(numbers)
            counts(i) = count([(mod(numbers(i), j) == 0, j=1, numbers(i))])
        end do
        status = 0
    end function
end module

program divisors
    use mpi_f08
    use fragtune
    use kernels
    implicit none
    type(fragtune_runtime) :: runtime
    integer(c_int), target :: numbers(500), counts(500)
    integer :: provided, rank, i

    call MPI_Init_thread(MPI_THREAD_SERIALIZED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    numbers = [(100000*rank + i, i=1, 500)]
    if (fragtune_init(MPI_COMM_WORLD, runtime) /= 0) error stop
    if (fragtune_map_range(runtime, "divisors", count_divisors, c_null_ptr, 500, &
                           [fragtune_array(c_loc(numbers), c_sizeof(numbers(1)), FRAGTUNE_IN), &
                            fragtune_array(c_loc(counts), c_sizeof(counts(1)), FRAGTUNE_OUT)]) /= 0) error stop
    print '(i0, " has ", i0, " divisors")', numbers(360), counts(360)
    if (fragtune_finalize(runtime) /= 0) error stop
    call MPI_Finalize()
end program
