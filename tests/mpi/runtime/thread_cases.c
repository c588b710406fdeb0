/* The helper thread and idle ranks. These need MPI_THREAD_MULTIPLE and at least two ranks. */
#include "common/clock.h"
#include "tests/mpi/runtime/cases.h"

static const fragtune_data HELD = {FRAGTUNE_NAME("held")};

enum {
    BLOCK, /* on rank 0, until UNBLOCK has run */
    ASK,   /* on rank 1, once BLOCK runs: spawns UNBLOCK, whose input only rank 0 has */
    UNBLOCK
};

static int play_role(fragtune_call *call, void *context)
{
    int64_t role = *(const int64_t *)fragtune_arguments(call, NULL);
    int peer = role == BLOCK ? 1 : 0;
    if (role != ASK) {
        MPI_Send(NULL, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
    }
    if (role != UNBLOCK) {
        MPI_Recv(NULL, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return role == ASK ? spawn_simple(context, pinned_to("role", 1), UNBLOCK, &HELD, NULL) : 0;
}

/* It would hang unless rank 0 sent the data in the middle of its only worker's fragment. The pause
 * lets the helper fall asleep between the phases. */
static void the_helper_serves_during_a_long_fragment(fixture *self)
{
    CHECK(self->workers == 1);
    CHECK_OK(fragtune_register(self->runtime, "role", play_role, self));
    for (int phase = 0; phase < 2; phase++) {
        if (self->rank == 0) {
            static const char bytes[1 << 20];
            CHECK_OK(fragtune_put(self->runtime, &HELD, bytes, sizeof bytes));
        }
        if (self->rank < 2) {
            int64_t role = self->rank == 0 ? BLOCK : ASK;
            CHECK_OK(spawn_simple(self, pinned_to("role", self->rank), role, NULL, NULL));
        }
        CHECK_OK(fragtune_wait(self->runtime));
        sleep_us(phase == 0 ? 150000 : 0);
    }
    CHECK(sum_over_ranks(statistics_of(self).fragments) == 6);
}

static void an_idle_rank_does_not_spin(fixture *self)
{
    clock_t start = clock();
    int64_t start_ns = ft_clock_ns();
    if (self->rank == 0) {
        CHECK_OK(spawn_simple(self, pinned_to("where", 0), 300000, NULL, NULL));
    }
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK((double)(clock() - start) / CLOCKS_PER_SEC < 0.3 * ft_seconds(ft_clock_ns() - start_ns));
}

const test_case thread_cases[] = {
    CASE(the_helper_serves_during_a_long_fragment), CASE(an_idle_rank_does_not_spin), {0}};
