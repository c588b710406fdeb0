/* The program's side of a simulated run: it spawns the tasks, stands in for their kernels, counts
 * the references to each payload, and notes the first rule that the cores break. */
#ifndef FRAGTUNE_TESTS_SIM_REFEREE_H
#define FRAGTUNE_TESTS_SIM_REFEREE_H

#include "common/id_map.h"
#include "tests/sim/machine.h"

/* What a payload's handle points to. */
typedef struct {
    int64_t references;
    uint64_t size_bytes;
} sim_buffer;

typedef struct {
    const sim_program *program;
    const sim_options *options;
    sim_result result;
    sim_buffer *buffers; /* one for each datum, and then one for each task's items and results */
    uint32_t *reads_done;
    uint64_t live_bytes;
    uint64_t *fragment_ids;
    ft_id_map moved;
    ft_random random;
} sim_referee;

void sim_referee_start(sim_referee *referee, const sim_program *program,
                       const sim_options *options);
/* After the cores are destroyed; leaves only the result. */
void sim_referee_finish(sim_referee *referee);

void sim_violate(sim_referee *referee, const char *format, ...) FT_PRINTF(2, 3);

/* A driver's callbacks, for a context that starts with a sim_referee. */
void sim_retain(void *context, void *handle);
void sim_release(void *context, void *handle);
void sim_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results);
void sim_observe(void *context, const ft_event *event);

/* The program's part of a phase on one rank, up to and with the wait. */
void sim_build_phase(sim_referee *referee, ft_core *core, int64_t now_ns, int rank, int phase);

/* Returns how long the job takes. */
double sim_start_job(sim_referee *referee, int64_t now_ns, int rank, const ft_execution *job);
void sim_finish_job(sim_referee *referee, ft_core *core, int64_t now_ns, int worker,
                    const ft_execution *job);

/* Once a phase has succeeded on all ranks. */
void sim_check_phase(sim_referee *referee, int phase);

#endif
