/* tuning_teams: the even and the odd ranks each have a runtime. In each of three phases, a team's
 * first rank spawns 8 chains of two fragments: of 5 ms for the even team, and 10 for the odd. */
#include <fragtune/runtime.h>

#include "tests/support/spin.h"

static int pass_on(fragtune_call *call, void *context)
{
    sleep_s(*(const double *)context);
    return fragtune_output(call, 0, 8) == NULL;
}

int main(int argc, char **argv)
{
    int provided = 0;
    int rank = 0;
    MPI_Comm team;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &team);
    fragtune_runtime *runtime = NULL;
    double duration_s = rank % 2 == 0 ? 5e-3 : 10e-3;
    int status = fragtune_init(team, NULL, &runtime) ||
                 fragtune_register(runtime, "pass on", pass_on, &duration_s);
    for (int phase = 0; phase < 3 && status == 0; phase++) {
        for (int chain = 0; rank < 2 && chain < 8; chain++) {
            const fragtune_data first = {FRAGTUNE_NAME("first", chain)};
            const fragtune_data second = {FRAGTUNE_NAME("second", chain)};
            fragtune_spawn(runtime, &(fragtune_fragment){
                                        .kernel = "pass on", .outputs = &first, .output_count = 1});
            fragtune_spawn(runtime, &(fragtune_fragment){.kernel = "pass on",
                                                         .inputs = &first,
                                                         .input_count = 1,
                                                         .outputs = &second,
                                                         .output_count = 1});
        }
        status = fragtune_wait(runtime);
    }
    fragtune_finalize(runtime);
    MPI_Finalize();
    return status;
}
