/* Every way to send from rank 0 to rank 1. A message's tag is also its size in bytes. */
#include "tests/mpi/collector/program.h"

enum {
    ROOM = 64,
    MANY = 100,
    NEVER_SENT = 99
};

static char out[ROOM];
static char in[4][ROOM];

static void blocking(int rank)
{
    MPI_Status status;
    if (rank == 0) {
        MPI_Send(out, 1, MPI_CHAR, 1, 1, WORLD);
        MPI_Ssend(out, 1, MPI_SHORT, 1, 2, WORLD);
        MPI_Bsend(out, 3, MPI_CHAR, 1, 3, WORLD);
        MPI_Send(out, 9, MPI_CHAR, MPI_PROC_NULL, NEVER_SENT, WORLD);
    } else {
        MPI_Recv(in, ROOM, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, ROOM / 2, MPI_SHORT, 0, 2, WORLD, &status);
        EXPECT(status.MPI_TAG == 2 && in[0][0] == 'x');
        MPI_Probe(MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, ROOM, MPI_CHAR, 0, 3, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, ROOM, MPI_CHAR, MPI_PROC_NULL, NEVER_SENT, WORLD, MPI_STATUS_IGNORE);
    }
    int target = rank == 0 ? 1 : MPI_PROC_NULL;
    int source = rank == 0 ? MPI_PROC_NULL : 0;
    MPI_Sendrecv(out, 4, MPI_CHAR, target, 4, in, ROOM, MPI_CHAR, source, 4, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 5, MPI_CHAR, target, 5, source, 5, WORLD, MPI_STATUS_IGNORE);
}

/* Starts two messages, with a null request before them. */
static void start_pair(int rank, int tag, MPI_Request *requests)
{
    requests[0] = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Isend(out, tag, MPI_CHAR, 1, tag, WORLD, &requests[1]);
        MPI_Issend(out, tag + 1, MPI_CHAR, 1, tag + 1, WORLD, &requests[2]);
    } else {
        MPI_Irecv(in[0], ROOM, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[1]);
        MPI_Irecv(in[1], ROOM, MPI_CHAR, 0, tag + 1, WORLD, &requests[2]);
    }
}

static void waits(int rank)
{
    MPI_Request requests[3];
    int indices[3];
    start_pair(rank, 6, requests);
    for (int i = 2; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    start_pair(rank, 8, requests);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    start_pair(rank, 10, requests);
    for (int index = 0; index != MPI_UNDEFINED;) {
        MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
    }
    start_pair(rank, 12, requests);
    for (int count = 0; count != MPI_UNDEFINED;) {
        MPI_Waitsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
    }
}

static void tests(int rank)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int indices[3];
    start_pair(rank, 14, requests);
    for (int i = 0, done = 0; i < 3; i += done) {
        MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
    }
    start_pair(rank, 16, requests);
    for (int done = 0; !done;) {
        MPI_Testall(3, requests, &done, statuses);
    }
    start_pair(rank, 18, requests);
    for (int done = 0, index = 0; !done || index != MPI_UNDEFINED;) {
        MPI_Testany(3, requests, &index, &done, MPI_STATUS_IGNORE);
    }
    start_pair(rank, 20, requests);
    for (int count = 0; count != MPI_UNDEFINED;) {
        MPI_Testsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
    }
}

static void persistent(int rank)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
        if (rank == 0) {
            MPI_Send_init(out, 22 + i, MPI_CHAR, 1, 22 + i, WORLD, &requests[i]);
        } else {
            MPI_Recv_init(in[i], ROOM, MPI_CHAR, MPI_ANY_SOURCE, 22 + i, WORLD, &requests[i]);
        }
    }
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* the first is idle */
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void matched_probes(int rank)
{
    if (rank == 0) {
        MPI_Send(out, 24, MPI_CHAR, 1, 24, WORLD);
        MPI_Send(out, 25, MPI_CHAR, 1, 25, WORLD);
        return;
    }
    MPI_Message message;
    MPI_Request request;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    for (int found = 0; !found;) {
        MPI_Improbe(0, 25, WORLD, &found, &message, MPI_STATUS_IGNORE);
    }
    MPI_Imrecv(in, ROOM, MPI_CHAR, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void freed_and_cancelled(int rank)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(out, 26, MPI_CHAR, 1, 26, WORLD, &request);
        MPI_Request_free(&request);
        return;
    }
    MPI_Recv(in, ROOM, MPI_CHAR, 0, 26, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, ROOM, MPI_CHAR, 0, NEVER_SENT, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The ranks are swapped in it, and it and the datatype are freed with the message under way. */
static void on_other_communicator(int rank)
{
    MPI_Comm swapped;
    MPI_Datatype triple;
    MPI_Request request;
    MPI_Comm_split(WORLD, 0, -rank, &swapped);
    MPI_Type_contiguous(3, MPI_CHAR, &triple);
    MPI_Type_commit(&triple);
    if (rank == 0) {
        MPI_Isend(out, 9, triple, 0, 27, swapped, &request);
    } else {
        MPI_Irecv(in, 20, triple, MPI_ANY_SOURCE, 27, swapped, &request);
    }
    MPI_Type_free(&triple);
    MPI_Comm_free(&swapped);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void refused(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EXPECT(MPI_Send(out, 1, MPI_CHAR, 7, NEVER_SENT, WORLD) != MPI_SUCCESS);
    EXPECT(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, NEVER_SENT, WORLD) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

/* Sends that are over at once share one handle. */
static void many_at_once(int rank)
{
    static MPI_Request requests[MANY];
    for (int i = 0; i < MANY; i++) {
        if (rank == 0) {
            MPI_Isend(out, 0, MPI_CHAR, 1, 0, WORLD, &requests[i]);
        } else {
            MPI_Irecv(in, 0, MPI_CHAR, 0, 0, WORLD, &requests[i]);
        }
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    static char send_buffer[ROOM + MPI_BSEND_OVERHEAD];
    MPI_Init(&argc, &argv);
    MPI_Buffer_attach(send_buffer, sizeof send_buffer);
    out[0] = 'x';
    int rank = rank_in(WORLD);
    blocking(rank);
    waits(rank);
    tests(rank);
    persistent(rank);
    matched_probes(rank);
    freed_and_cancelled(rank);
    on_other_communicator(rank);
    refused();
    many_at_once(rank);
    MPI_Finalize();
    return 0;
}
