! Uses all of the Fortran module, and stops with an error if a check fails. With an argument, it
! makes annotations in place of maps.
module kernels
    use, intrinsic :: iso_c_binding
    implicit none

    type, bind(c) :: pair
        integer(c_int) :: base, extra
    end type

contains

    recursive function scale_pair(item, outcome, context) bind(c) result(status)
        type(c_ptr), value :: item, outcome, context
        integer(c_int) :: status
        type(pair), pointer :: given
        real(c_double), pointer :: scaled, factor

        call c_f_pointer(item, given)
        call c_f_pointer(outcome, scaled)
        call c_f_pointer(context, factor)
        scaled = factor*given%base + given%extra
        status = merge(7, 0, given%base < 0)
    end function

end module

program check_fortran
    use, intrinsic :: iso_c_binding
    use fragtune
    use kernels
    use mpi
    implicit none

    type(fragtune_runtime) :: runtime
    type(pair) :: items(100)
    real(c_double) :: results(100)
    real(c_double), target :: factor = 2
    character(20) :: padded_name = "scale"
    integer :: rank, provided, code, step, count, i

    call MPI_Init_thread(MPI_THREAD_SERIALIZED, provided, code)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
    if (command_argument_count() > 0) then
        call annotate()
    else
        call check_maps()
    end if
    call MPI_Finalize(code)

contains

    subroutine annotate()
        do step = 1, 3
            call fragtune_region_begin("prepare  ", step)
            call fragtune_region_end()
            call fragtune_region_begin("clear", int(step, c_int64_t))
            call fragtune_region_end()
            call fragtune_phase_end()
        end do
    end subroutine

    subroutine check_maps()
        if (fragtune_init(MPI_COMM_WORLD, runtime, "FRAGTUNE_PLAN=best") == 0) error stop "setting"
        if (fragtune_init(MPI_COMM_WORLD, runtime) /= 0) error stop "init"
        count = 100 - 60*rank
        do step = 1, 3
            items = [(pair(i, rank + step), i=1, 100)]
            if (map_pairs() /= 0) error stop "map"
            if (any(nint(results(:count)) /= [(2*i + rank + step, i=1, count)])) error stop "results"
        end do

        if (rank == 1) items(5)%base = -1
        if (map_pairs() == 0) error stop "a kernel's error"
        if (index(fragtune_last_error(), "7 for item 4 of rank 1") == 0) error stop "its message"
        if (fragtune_finalize(runtime) /= 0) error stop "finalize"
    end subroutine

    integer function map_pairs()
        map_pairs = fragtune_map(runtime, padded_name, scale_pair, c_loc(factor), count, &
                                 items, c_sizeof(items(1)), results, c_sizeof(results(1)))
    end function

end program
