#include "tests/sim/workloads.h"
#include "tests/support/normal.h"

#include <math.h>

sim_program sim_matrix_product(void)
{
    enum {
        BLOCKS = 10,
        BLOCK_BYTES = 64000
    };
    sim_program program = {0};
    for (int i = 0; i < 2 * BLOCKS * BLOCKS; i++) {
        sim_add_put(&program, 0, BLOCK_BYTES);
    }
    for (int block = 0; block < BLOCKS * BLOCKS; block++) {
        int sum = sim_add_task(&program, 1, 0, 30e-6);
        sim_add_output(&program, sum, BLOCK_BYTES);
        for (int k = 0; k < BLOCKS; k++) {
            int product = sim_add_task(&program, 0, 0, 60.43 / 1000 - 3e-6);
            sim_reads(&program, product, block / BLOCKS * BLOCKS + k);
            sim_reads(&program, product, BLOCKS * BLOCKS + k * BLOCKS + block % BLOCKS);
            int term = sim_add_output(&program, product, BLOCK_BYTES);
            program.data.items[term].reads = 1;
            sim_reads(&program, sum, term);
        }
    }
    return program;
}

sim_program sim_diagonal_form(void)
{
    enum {
        BLOCKS = 40,
        BLOCK_BYTES = 500000
    };
    sim_program program = {0};
    for (int i = 0; i < BLOCKS * (BLOCKS + 1); i++) {
        int datum = sim_add_put(&program, i < BLOCKS ? 0 : SIM_NONE, BLOCK_BYTES);
        program.data.items[datum].reads = i / BLOCKS == i % BLOCKS + 1 ? BLOCKS : 1;
    }
    for (int step = 0; step < BLOCKS; step++) {
        for (int block = 0; block < BLOCKS; block++) {
            int task = sim_add_task(&program, block == step, 0, 6.19 / BLOCKS / BLOCKS);
            sim_reads(&program, task, step * BLOCKS + block);
            if (block != step) {
                sim_reads(&program, task, (step + 1) * BLOCKS + step);
            }
            sim_writes(&program, task, (step + 1) * BLOCKS + block);
        }
    }
    return program;
}

static void split(sim_program *program, int parent, int depth, double leaf_s, ft_random *random)
{
    for (int half = 0; half < 2; half++) {
        int left = depth - 1 - (ft_random_below(random, 4) == 0);
        int child = sim_add_child(program, parent, 2, left > 0 ? 5e-6 : leaf_s);
        if (left > 0) {
            split(program, child, left, leaf_s, random);
        }
    }
}

sim_program sim_recursion(int depth, double leaf_s)
{
    sim_program program = {0};
    split(&program, sim_add_task(&program, 2, 0, 5e-6), depth, leaf_s, &(ft_random){1});
    return program;
}

sim_program sim_hot_spot(int rank_count, int phase_count, double phase_work_s, int drift)
{
    enum {
        BATCHES = 128,
        HOT_BATCHES = BATCHES / 4
    };
    sim_program program = {.is_maps = true};
    int all = BATCHES * rank_count;
    for (int phase = 0; phase < phase_count; phase++) {
        sim_add_phase(&program);
        for (int batch = 0; batch < all; batch++) {
            bool is_hot = (batch + all - (BATCHES / 2 + phase * drift) % all) % all < HOT_BATCHES;
            double duration_s = phase_work_s * (0.05 / all + is_hot * 0.95 / HOT_BATCHES);
            int task = sim_add_task(&program, 3, batch / BATCHES, duration_s);
            ft_spawn *spawn = &program.tasks.items[task].spawn;
            spawn->recurrence = (uint64_t)batch + 1;
            spawn->batch =
                (ft_batch){.item_count = 16, .items.size_bytes = 256, .result_bytes = 128};
        }
    }
    return program;
}

sim_program sim_jumping_spot(int rank_count, int phase_count)
{
    enum {
        ITEMS = 8
    };
    sim_program program = {.is_maps = true};
    ft_random random = {1};
    for (int phase = 0; phase < phase_count; phase++) {
        sim_add_phase(&program);
        int first_hot = phase * 3 % rank_count * ITEMS;
        for (int item = 0; item < ITEMS * rank_count; item++) {
            bool is_hot = item >= first_hot && item < first_hot + rank_count;
            double duration_s = is_hot ? 1 : 3e-7 * exp(ft_random_normal(&random));
            int task = sim_add_task(&program, 3, item / ITEMS, duration_s);
            ft_spawn *spawn = &program.tasks.items[task].spawn;
            spawn->recurrence = (uint64_t)item + 1;
            spawn->batch = (ft_batch){.item_count = 1, .items.size_bytes = 64, .result_bytes = 8};
        }
    }
    return program;
}

double sim_work_s(const sim_program *program)
{
    double work_s = 0;
    for (size_t i = 0; i < program->tasks.count; i++) {
        work_s += program->tasks.items[i].duration_s;
    }
    return work_s;
}

sim_options sim_slow_link_options(int rank_count)
{
    sim_options options = sim_default_options(rank_count);
    options.settings.threshold_s = 0.5;
    options.latency_s = 50e-6;
    options.bandwidth_bytes_per_s = 125e6;
    return options;
}
