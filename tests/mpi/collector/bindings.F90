! The same calls through each Fortran binding: -DBINDING=77 (mpif.h), 90 (use mpi) or 2008 (use mpi_f08).
! A message's tag is also its count of integers.
#if BINDING == 2008
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define TAG_OF(status) status%MPI_TAG
#define RESULT
#else
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define TAG_OF(status) status(MPI_TAG)
#define RESULT , failure
#endif
program bindings
#if BINDING == 2008
    use mpi_f08
#elif BINDING == 90
    use mpi
#endif
    implicit none
#if BINDING == 77
    include 'mpif.h'
#endif
    integer :: failure, rank, other, which, done, i
    integer :: out(8), in(8), more(8), finished(2)
    logical :: flag
    HANDLE(MPI_Comm) :: swapped
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Group) :: everyone
    HANDLE(MPI_Win) :: window
    STATUS(status)

    call MPI_Init(failure)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank RESULT)
    out = rank + 1
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, swapped RESULT)
    other = rank

    call MPI_Sendrecv(out, 1, MPI_INTEGER, other, 1, in, 8, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, &
                      swapped, MPI_STATUS_IGNORE RESULT)
    if (in(1) /= 2 - rank) error stop 'wrong message'

    call MPI_Irecv(in, 8, MPI_INTEGER, MPI_ANY_SOURCE, 2, swapped, requests(1) RESULT)
    call MPI_Isend(out, 2, MPI_INTEGER, other, 2, swapped, requests(2) RESULT)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE RESULT)

    call MPI_Irecv(in, 8, MPI_INTEGER, other, 3, swapped, requests(2) RESULT)
    call MPI_Send(out, 3, MPI_INTEGER, other, 3, swapped RESULT)
    call MPI_Waitany(2, requests, which, status RESULT)
    if (TAG_OF(status) /= 3) error stop 'wrong status'

    call MPI_Irecv(in, 8, MPI_INTEGER, other, 4, swapped, requests(1) RESULT)
    call MPI_Irecv(more, 8, MPI_INTEGER, other, 5, swapped, requests(2) RESULT)
    call MPI_Send(out, 5, MPI_INTEGER, other, 5, swapped RESULT)
    call MPI_Waitsome(2, requests, done, finished, MPI_STATUSES_IGNORE RESULT)
    call MPI_Barrier(swapped RESULT)
    call MPI_Send(out, 4, MPI_INTEGER, other, 4, swapped RESULT)
    flag = .false.
    do while (.not. flag)
        call MPI_Test(requests(1), flag, MPI_STATUS_IGNORE RESULT)
    end do

    do i = 1, 3
        call MPI_Allreduce(MPI_IN_PLACE, out, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD RESULT)
    end do
    if (out(1) /= 12) error stop 'wrong sum'
    call MPI_Allgather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 3, MPI_INTEGER, MPI_COMM_WORLD RESULT)

    call MPI_Comm_group(swapped, everyone RESULT)
    call MPI_Win_create(more, int(32, MPI_ADDRESS_KIND), 4, MPI_INFO_NULL, MPI_COMM_WORLD, window RESULT)
    call MPI_Win_post(everyone, 0, window RESULT)
    call MPI_Win_start(everyone, 0, window RESULT)
    call MPI_Win_complete(window RESULT)
    call MPI_Win_wait(window RESULT)
    call MPI_Win_free(window RESULT)

    call MPI_File_open(swapped, 'from fortran', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file RESULT)
    call MPI_File_write_at(file, int(4 * rank, MPI_OFFSET_KIND), out, 1, MPI_INTEGER, MPI_STATUS_IGNORE RESULT)
    call MPI_File_close(file RESULT)
    call MPI_Comm_free(swapped RESULT)
    call MPI_Finalize(failure)
end program
