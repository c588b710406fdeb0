! The graph API and the other maps, under mpi_f08. It stops with an error if a check fails.
module graph_kernels
    use, intrinsic :: iso_c_binding
    use fragtune
    use fragtune_graph
    use fragtune_maps
    implicit none
    integer(c_size_t), parameter :: word = 8
contains
    recursive integer(c_int) function add(call, context) bind(c) result(status)
        type(c_ptr), value :: call, context
        integer(c_int64_t), pointer :: a, b, extra, total(:)

        call c_f_pointer(fragtune_arguments(call), extra)
        call c_f_pointer(fragtune_input(call, 1), a)
        call c_f_pointer(fragtune_input(call, int(fragtune_input_count(call))), b)
        call c_f_pointer(fragtune_output(call, 1, 2*word), total, [2])
        total(1) = a + b + extra
        status = fragtune_shrink(call, 1, word)
        status = status + fragtune_contribute(fragtune_call_runtime(call), "count", 1_c_int64_t)
        status = status + fragtune_lower_bound(fragtune_call_runtime(call), real(total(1), c_double))
    end function

    recursive integer(c_int) function negate(call, context) bind(c) result(status)
        type(c_ptr), value :: call, context
        integer(c_int64_t), pointer :: number

        call c_f_pointer(fragtune_update(call, 1, 1, word), number)
        number = -number
        status = 0
    end function

    recursive integer(c_int) function reverse(item, size, outcome, context) bind(c) result(status)
        type(c_ptr), value :: item, context
        integer(c_size_t), value :: size
        type(fragtune_bytes), intent(inout) :: outcome
        integer(c_int64_t), pointer :: given(:), made(:)

        outcome = fragtune_allocate(size)
        call c_f_pointer(item, given, [size/word])
        call c_f_pointer(outcome%data, made, [size/word])
        made = given(size/word:1:-1)
        status = 0
    end function

    recursive integer(c_int) function refuse(item, outcome, context) bind(c) result(status)
        type(c_ptr), value :: item, outcome, context

        status = fragtune_fail("not today")
    end function
end module

program check_graph
    use mpi_f08
    use graph_kernels
    implicit none
    type(fragtune_runtime) :: runtime
    integer :: rank, provided, status, n

    call MPI_Init_thread(MPI_THREAD_SERIALIZED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    if (fragtune_init(MPI_COMM_WORLD, runtime) /= 0) error stop "init"
    call check_fibonacci()
    call check_maps()
    if (fragtune_finalize(runtime) /= 0) error stop "finalize"
    call MPI_Finalize()
contains
    subroutine check_fibonacci()
        integer(c_int64_t), target :: answer, count
        type(fragtune_bytes), target :: found

        status = fragtune_register(runtime, "add", add, c_null_ptr)
        status = fragtune_register(runtime, "negate", negate, c_null_ptr)
        status = fragtune_reduce(runtime, "count", FRAGTUNE_SUM_INT64, c_loc(count), 1)
        if (rank == 0) then
            status = fragtune_put(runtime, fragtune_name("F", [1]), 1_c_int64_t, word)
            status = fragtune_put(runtime, fragtune_name("F", [2_c_int64_t]), 1_c_int64_t, word)
            do n = 3, 50
                status = fragtune_spawn(runtime, "add", [fragtune_name("F", [n - 1]), fragtune_name("F", [n - 2])], &
                                        [fragtune_name("F", [n])], 0_c_int64_t, word, on=n, pinned=.true.)
            end do
            status = fragtune_spawn(runtime, "negate", [fragtune_name("F", [50])], &
                                    [fragtune_name("answer", home=1, keep=.true.)], follows=.true.)
        end if
        status = fragtune_fetch(runtime, fragtune_name("answer", home=1), c_loc(answer), word)
        if (fragtune_wait(runtime) /= 0) error stop "wait"
        if (answer /= -12586269025_c_int64_t .or. count /= 48) error stop "the answer"
        if (nint(fragtune_bound(runtime)) /= 2) error stop "the bound"

        status = fragtune_fetch_new(runtime, fragtune_name("answer", home=1), c_loc(found%data), c_loc(found%size))
        if (rank == 0) status = fragtune_release(runtime, fragtune_name("answer", home=1))
        if (fragtune_wait(runtime) /= 0) error stop "the second wait"
        if (found%size /= word) error stop "the fetched size"
        call fragtune_free(found)

        status = fragtune_put(runtime, fragtune_name(repeat("x", 300)), answer, word)
        if (fragtune_wait(runtime) == 0) error stop "a long name"

        status = fragtune_spawn(runtime, "add", arguments=21)
        if (fragtune_wait(runtime) == 0) error stop "arguments without a size"
        if (index(fragtune_last_error(), "argument_size") == 0) error stop "its message"
    end subroutine

    subroutine check_maps()
        integer(c_int64_t), target :: numbers(5) = [1, 2, 3, 4, 5], unused(5)
        integer(c_int64_t), pointer :: made(:)
        type(fragtune_bytes) :: items(5), results(5)

        items = [(fragtune_bytes(c_loc(numbers), n*word), n=1, 5)]
        if (fragtune_map_varying(runtime, "reverse", reverse, c_null_ptr, items, results, &
                                 costs=real(numbers, c_double)) /= 0) error stop "varying"
        call c_f_pointer(results(3)%data, made, [results(3)%size/word])
        if (any(made /= [3, 2, 1])) error stop "its result"
        call fragtune_free(results)

        status = fragtune_map_varying(runtime, "reverse", reverse, c_null_ptr, items, results, [1d0])
        if (index(fragtune_last_error(), "fewer costs") == 0) error stop "too few costs"
        status = fragtune_map_items(runtime, "refuse", refuse, c_null_ptr, 5, numbers, word, unused, word)
        if (index(fragtune_last_error(), "not today") == 0) error stop "a kernel's message"
    end subroutine
end program
