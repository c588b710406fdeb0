! The graph API of <fragtune/runtime.h>, where its rules are given. Compile it after fragtune.f90.
!
!     status = fragtune_spawn(runtime, "add", inputs=[fragtune_name("F", [n - 1])], &
!                             outputs=[fragtune_name("F", [n], reads=1)], on=n)
!
! Inputs and outputs count from 1. Sizes are in bytes. What a wait fills in later is passed as its
! c_loc. Kernels are bind(c) functions, and recursive if there are several workers.
module fragtune_graph
    use, intrinsic :: iso_c_binding
    use fragtune
    implicit none
    private
    public :: fragtune_data, fragtune_name, fragtune_register, fragtune_spawn, fragtune_wait
    public :: fragtune_put, fragtune_fetch, fragtune_fetch_new, fragtune_release
    public :: fragtune_call_runtime, fragtune_arguments, fragtune_input_count, fragtune_output_count
    public :: fragtune_input, fragtune_output, fragtune_update, fragtune_shrink
    public :: fragtune_reduce, fragtune_contribute, fragtune_lower_bound, fragtune_bound

    integer(c_int), parameter, public :: &
        FRAGTUNE_SUM_DOUBLE = 1, FRAGTUNE_MIN_DOUBLE = 2, FRAGTUNE_MAX_DOUBLE = 3, &
        FRAGTUNE_SUM_INT64 = 4, FRAGTUNE_MIN_INT64 = 5, FRAGTUNE_MAX_INT64 = 6
    integer(c_int64_t), parameter :: HINT_MARK = int(z'66726167746e6f6e', c_int64_t)

    type, bind(c) :: c_data
        type(c_ptr) :: name = c_null_ptr
        integer(c_int) :: index_count = 0
        integer(c_int64_t) :: index(4) = 0, home(2) = 0
        integer(c_int32_t) :: reads = 0
        logical(c_bool) :: keep = .false.
        integer(c_size_t) :: size_hint = 0
        integer(c_int64_t) :: reserved(2) = 0
    end type

    type, bind(c) :: c_fragment
        type(c_ptr) :: kernel, arguments = c_null_ptr
        integer(c_size_t) :: argument_size = 0
        type(c_ptr) :: inputs = c_null_ptr
        integer(c_size_t) :: input_count = 0
        type(c_ptr) :: outputs = c_null_ptr
        integer(c_size_t) :: output_count = 0
        integer(c_int64_t) :: hint(2) = 0
        logical(c_bool) :: pinned = .false.
        integer(c_int) :: priority = 0
        real(c_double) :: cost = 0
        integer(c_int64_t) :: key = 0
        logical(c_bool) :: follows = .false., cancellable = .false.
        real(c_double) :: bound = 0
        integer(c_int64_t) :: reserved(2) = 0
    end type

    ! Make one with fragtune_name. The text has room for a name that is too long, to be refused.
    type :: fragtune_data
        private
        character(241, kind=c_char) :: text = c_null_char
        type(c_data) :: fields
    end type

    ! The indices may be 32-bit or 64-bit integers.
    interface fragtune_name
        module procedure name_32, name_64
    end interface

    abstract interface
        integer(c_int) function graph_kernel(call, context) bind(c)
            import
            type(c_ptr), value :: call, context
        end function
    end interface

    interface
        integer(c_int) function c_register(handle, name, kernel, context) &
            bind(c, name="fragtune_register")
            import
            type(c_ptr), value :: handle, context
            character(kind=c_char), intent(in) :: name(*)
            type(c_funptr), value :: kernel
        end function

        integer(c_int) function c_spawn(handle, fragment) bind(c, name="fragtune_spawn")
            import
            type(c_ptr), value :: handle
            type(c_fragment), intent(in) :: fragment
        end function

        integer(c_int) function c_wait(handle) bind(c, name="fragtune_wait")
            import
            type(c_ptr), value :: handle
        end function

        integer(c_int) function c_fail_phase(handle, message) bind(c, name="fragtune_fail_phase")
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: message(*)
        end function

        integer(c_int) function c_put(handle, data, bytes, size) bind(c, name="fragtune_put")
            import
            type(c_ptr), value :: handle, bytes
            type(c_data), intent(in) :: data
            integer(c_size_t), value :: size
        end function

        integer(c_int) function c_fetch(handle, data, buffer, capacity, size) &
            bind(c, name="fragtune_fetch")
            import
            type(c_ptr), value :: handle, buffer, size
            type(c_data), intent(in) :: data
            integer(c_size_t), value :: capacity
        end function

        integer(c_int) function c_fetch_new(handle, data, bytes, size) &
            bind(c, name="fragtune_fetch_new")
            import
            type(c_ptr), value :: handle, bytes, size
            type(c_data), intent(in) :: data
        end function

        integer(c_int) function c_release(handle, data) bind(c, name="fragtune_release")
            import
            type(c_ptr), value :: handle
            type(c_data), intent(in) :: data
        end function

        type(c_ptr) function c_call_runtime(call) bind(c, name="fragtune_call_runtime")
            import
            type(c_ptr), value :: call
        end function

        type(c_ptr) function c_input(call, index, size) bind(c, name="fragtune_input")
            import
            type(c_ptr), value :: call
            integer(c_size_t), value :: index
            integer(c_size_t), intent(out), optional :: size
        end function

        type(c_ptr) function c_output(call, index, size) bind(c, name="fragtune_output")
            import
            type(c_ptr), value :: call
            integer(c_size_t), value :: index, size
        end function

        type(c_ptr) function c_update(call, input, output, size) bind(c, name="fragtune_update")
            import
            type(c_ptr), value :: call
            integer(c_size_t), value :: input, output, size
        end function

        integer(c_int) function c_shrink(call, index, size) bind(c, name="fragtune_shrink")
            import
            type(c_ptr), value :: call
            integer(c_size_t), value :: index, size
        end function

        integer(c_int) function c_reduce(handle, name, operation, outcome, count) &
            bind(c, name="fragtune_reduce")
            import
            type(c_ptr), value :: handle, outcome
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: operation
            integer(c_size_t), value :: count
        end function

        integer(c_int) function c_contribute(handle, name, values) &
            bind(c, name="fragtune_contribute")
            import
            type(c_ptr), value :: handle, values
            character(kind=c_char), intent(in) :: name(*)
        end function

        integer(c_int) function c_lower_bound(handle, cost) bind(c, name="fragtune_lower_bound")
            import
            type(c_ptr), value :: handle
            real(c_double), value :: cost
        end function

        real(c_double) function c_bound(handle) bind(c, name="fragtune_bound")
            import
            type(c_ptr), value :: handle
        end function

        type(c_ptr) function fragtune_arguments(call, size) bind(c, name="fragtune_arguments")
            import
            type(c_ptr), value :: call
            integer(c_size_t), intent(out), optional :: size
        end function

        integer(c_size_t) function fragtune_input_count(call) bind(c, name="fragtune_input_count")
            import
            type(c_ptr), value :: call
        end function

        integer(c_size_t) function fragtune_output_count(call) &
            bind(c, name="fragtune_output_count")
            import
            type(c_ptr), value :: call
        end function
    end interface

contains

    recursive type(fragtune_data) function name_64(name, indices, home, reads, keep, size_hint) &
        result(data)
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in) :: indices(:)
        integer, intent(in), optional :: home, reads
        logical, intent(in), optional :: keep
        integer(c_size_t), intent(in), optional :: size_hint

        data%text = name(:min(len_trim(name), 240))//c_null_char
        data%fields%index_count = size(indices)
        data%fields%index(:min(size(indices), 4)) = indices(:min(size(indices), 4))
        if (present(home)) data%fields%home = [HINT_MARK, int(home, c_int64_t)]
        if (present(reads)) data%fields%reads = reads
        if (present(keep)) data%fields%keep = keep
        if (present(size_hint)) data%fields%size_hint = size_hint
    end function

    recursive type(fragtune_data) function name_32(name, indices, home, reads, keep, size_hint) &
        result(data)
        character(*), intent(in) :: name
        integer(c_int32_t), intent(in), optional :: indices(:)
        integer, intent(in), optional :: home, reads
        logical, intent(in), optional :: keep
        integer(c_size_t), intent(in), optional :: size_hint

        if (present(indices)) then
            data = name_64(name, int(indices, c_int64_t), home, reads, keep, size_hint)
        else
            data = name_64(name, [integer(c_int64_t) ::], home, reads, keep, size_hint)
        end if
    end function

    ! The result points into `data`.
    recursive type(c_data) function for_c(data)
        type(fragtune_data), intent(in), target :: data

        for_c = data%fields
        for_c%name = c_loc(data%text)
    end function

    recursive subroutine list_for_c(all, list, address, count)
        type(fragtune_data), intent(in), target :: all(:)
        type(c_data), allocatable, target, intent(out) :: list(:)
        type(c_ptr), intent(inout) :: address
        integer(c_size_t), intent(out) :: count
        integer :: i

        count = size(all)
        allocate (list(count))
        do i = 1, size(all)
            list(i) = for_c(all(i))
        end do
        if (count > 0) address = c_loc(list)
    end subroutine

    integer function fragtune_register(runtime, name, kernel, context) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        procedure(graph_kernel) :: kernel
        type(c_ptr), intent(in) :: context

        status = c_register(runtime%handle, trim(name)//c_null_char, c_funloc(kernel), context)
    end function

    ! `arguments` needs `argument_size`. `on` is the hint. A fragment with a `bound` is cancellable.
    recursive integer function fragtune_spawn(runtime, kernel, inputs, outputs, arguments, &
                                              argument_size, on, pinned, follows, priority, cost, &
                                              key, bound) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: kernel
        type(fragtune_data), intent(in), target, optional :: inputs(:), outputs(:)
        type(*), intent(in), target, contiguous, optional :: arguments(..)
        integer(c_size_t), intent(in), optional :: argument_size
        integer, intent(in), optional :: on, priority
        logical, intent(in), optional :: pinned, follows
        real(c_double), intent(in), optional :: cost, bound
        integer(c_int64_t), intent(in), optional :: key
        character(len_trim(kernel) + 1, kind=c_char), target :: text
        type(c_data), allocatable, target :: c_inputs(:), c_outputs(:)
        type(c_fragment) :: made

        if (present(arguments) .and. .not. present(argument_size)) then
            status = c_fail_phase(runtime%handle, "fragtune_spawn of "//trim(kernel)// &
                                  ": give argument_size with its arguments"//c_null_char)
            return
        end if
        text = trim(kernel)//c_null_char
        made = c_fragment(c_loc(text), cancellable=present(bound))
        if (present(inputs)) call list_for_c(inputs, c_inputs, made%inputs, made%input_count)
        if (present(outputs)) call list_for_c(outputs, c_outputs, made%outputs, made%output_count)
        if (present(arguments)) made%arguments = c_loc(arguments)
        if (present(argument_size)) made%argument_size = argument_size
        if (present(on)) made%hint = [HINT_MARK, int(on, c_int64_t)]
        if (present(pinned)) made%pinned = pinned
        if (present(follows)) made%follows = follows
        if (present(priority)) made%priority = priority
        if (present(cost)) made%cost = cost
        if (present(key)) made%key = key
        if (present(bound)) made%bound = bound
        status = c_spawn(runtime%handle, made)
    end function

    integer function fragtune_wait(runtime) result(status)
        type(fragtune_runtime), intent(in) :: runtime

        status = c_wait(runtime%handle)
    end function

    recursive integer function fragtune_put(runtime, data, bytes, size) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        type(fragtune_data), intent(in), target :: data
        type(*), intent(in), target, contiguous :: bytes(..)
        integer(c_size_t), intent(in) :: size

        status = c_put(runtime%handle, for_c(data), c_loc(bytes), size)
    end function

    ! `size` is the c_loc of an integer(c_size_t), if the data may be shorter than the buffer.
    integer function fragtune_fetch(runtime, data, buffer, capacity, size) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        type(fragtune_data), intent(in), target :: data
        type(c_ptr), intent(in) :: buffer
        integer(c_size_t), intent(in) :: capacity
        type(c_ptr), intent(in), optional :: size

        if (present(size)) then
            status = c_fetch(runtime%handle, for_c(data), buffer, capacity, size)
        else
            status = c_fetch(runtime%handle, for_c(data), buffer, capacity, c_null_ptr)
        end if
    end function

    ! Pass c_loc(found%data) and c_loc(found%size) of a fragtune_bytes, for fragtune_free to free.
    integer function fragtune_fetch_new(runtime, data, bytes, size) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        type(fragtune_data), intent(in), target :: data
        type(c_ptr), intent(in) :: bytes, size

        status = c_fetch_new(runtime%handle, for_c(data), bytes, size)
    end function

    integer function fragtune_release(runtime, data) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        type(fragtune_data), intent(in), target :: data

        status = c_release(runtime%handle, for_c(data))
    end function

    recursive type(fragtune_runtime) function fragtune_call_runtime(call) result(runtime)
        type(c_ptr), intent(in) :: call

        runtime%handle = c_call_runtime(call)
    end function

    recursive type(c_ptr) function fragtune_input(call, index, size) result(bytes)
        type(c_ptr), intent(in) :: call
        integer, intent(in) :: index
        integer(c_size_t), intent(out), optional :: size

        bytes = c_input(call, index - 1_c_size_t, size)
    end function

    recursive type(c_ptr) function fragtune_output(call, index, size) result(bytes)
        type(c_ptr), intent(in) :: call
        integer, intent(in) :: index
        integer(c_size_t), intent(in) :: size

        bytes = c_output(call, index - 1_c_size_t, size)
    end function

    recursive type(c_ptr) function fragtune_update(call, input, output, size) result(bytes)
        type(c_ptr), intent(in) :: call
        integer, intent(in) :: input, output
        integer(c_size_t), intent(in) :: size

        bytes = c_update(call, input - 1_c_size_t, output - 1_c_size_t, size)
    end function

    recursive integer function fragtune_shrink(call, index, size) result(status)
        type(c_ptr), intent(in) :: call
        integer, intent(in) :: index
        integer(c_size_t), intent(in) :: size

        status = c_shrink(call, index - 1_c_size_t, size)
    end function

    integer function fragtune_reduce(runtime, name, operation, outcome, count) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: operation
        type(c_ptr), intent(in) :: outcome
        integer, intent(in) :: count

        status = c_reduce(runtime%handle, trim(name)//c_null_char, operation, outcome, &
                          int(count, c_size_t))
    end function

    recursive integer function fragtune_contribute(runtime, name, values) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        character(*), intent(in) :: name
        type(*), intent(in), target, contiguous :: values(..)

        status = c_contribute(runtime%handle, trim(name)//c_null_char, c_loc(values))
    end function

    recursive integer function fragtune_lower_bound(runtime, cost) result(status)
        type(fragtune_runtime), intent(in) :: runtime
        real(c_double), intent(in) :: cost

        status = c_lower_bound(runtime%handle, cost)
    end function

    recursive real(c_double) function fragtune_bound(runtime) result(cost)
        type(fragtune_runtime), intent(in) :: runtime

        cost = c_bound(runtime%handle)
    end function
end module
