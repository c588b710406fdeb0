/* Cases that watch or delay the runtime's own calls of MPI. These need at least two ranks. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/mpi/runtime/cases.h"

static void find_next(const char *name, void *function)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    memcpy(function, (const void *)&symbol, sizeof symbol);
}

static atomic_int stall_us; /* after each of the runtime's sends */

int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    __typeof__(&PMPI_Isend) send = NULL;
    find_next("PMPI_Isend", (void *)&send);
    int code = send(buf, count, datatype, dest, tag, comm, request);
    if (stall_us > 0) {
        sleep_us(stall_us);
    }
    return code;
}

static atomic_int most_tested; /* requests in one call */

int PMPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                  int array_of_indices[], MPI_Status array_of_statuses[])
{
    __typeof__(&PMPI_Testsome) test = NULL;
    find_next("PMPI_Testsome", (void *)&test);
    most_tested = FT_MAX(most_tested, incount);
    return test(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

/* Rank 0 is still leaving one wait when rank 1's requests for the next phase arrive. If it stayed
 * to see its answers received, it would never reach the barrier in which rank 1 waits for it. */
static void a_wait_does_not_linger_for_the_next_phase(fixture *self)
{
    enum {
        BLOCKS = 1000, /* so many requests that they leave before the wait */
        BLOCK_BYTES = 1 << 14
    };
    static const char bytes[BLOCK_BYTES];
    static fragtune_data blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] =
            (fragtune_data){FRAGTUNE_NAME("block", i), .home = fragtune_on(0), .keep = true};
        if (self->rank == 0) {
            CHECK_OK(fragtune_put(self->runtime, &blocks[i], bytes, sizeof bytes));
        }
    }
    stall_us = self->rank == 0 ? 50000 : 0;
    CHECK_OK(fragtune_wait(self->runtime));
    stall_us = 0;
    if (self->rank == 1) {
        fragtune_fragment reader = pinned_to("sum", 1);
        reader.inputs = blocks;
        reader.input_count = BLOCKS;
        CHECK_OK(fragtune_spawn(self->runtime, &reader));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(statistics_of(self).fragments == (self->rank == 1));
}

/* With all of them open at once, each poll would take as long as the flood is large. */
static void a_flood_of_payloads_is_sent_a_few_at_a_time(fixture *self)
{
    enum {
        BLOCKS = 5000
    };
    static const char bytes[5000];
    most_tested = 0;
    for (int i = 0; i < BLOCKS && self->rank == 0; i++) {
        fragtune_data block = {FRAGTUNE_NAME("block", i), .reads = 1};
        CHECK_OK(fragtune_put(self->runtime, &block, bytes, sizeof bytes));
        CHECK_OK(spawn_simple(self, pinned_to("sum", 1), 0, &block, NULL));
    }
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(statistics_of(self).fragments == (self->rank == 1 ? BLOCKS : 0));
    CHECK(most_tested < BLOCKS / 10);
}

const test_case transport_cases[] = {CASE(a_wait_does_not_linger_for_the_next_phase),
                                     CASE(a_flood_of_payloads_is_sent_a_few_at_a_time),
                                     {0}};
