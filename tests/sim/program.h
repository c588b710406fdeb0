/* A fragmented program written out in full, for the simulated machine to run and check. */
#ifndef FRAGTUNE_TESTS_SIM_PROGRAM_H
#define FRAGTUNE_TESTS_SIM_PROGRAM_H

#include "common/array.h"
#include "common/random.h"
#include "runtime/core/core.h"

enum {
    SIM_NONE = -1,
    SIM_GROUPS = 4,
    SIM_MOST_USES = 16
};

/* The groups' names, and the one data name; data fragments differ by their index. */
extern const char *const sim_group_names[SIM_GROUPS];
#define SIM_DATA_NAME "A"

typedef struct {
    int64_t index;
    int64_t home; /* SIM_NONE: by hash */
    uint64_t size_bytes;
    uint32_t reads;
    bool keep;
    int phase;
    int put_rank;   /* SIM_NONE unless the program puts it */
    int drop_phase; /* 0 for never */
    int dropping_rank;
} sim_datum;

typedef struct {
    int group;
    int phase;
    int rank;   /* on which the program spawns it */
    int parent; /* or the task that does; SIM_NONE for the program */
    int first_child;
    int next_sibling;
    double duration_s;
    int status;
    int inputs[SIM_MOST_USES];
    int outputs[SIM_MOST_USES];
    /* The counts, the hints and a batch's sizes; the machine fills in the rest. */
    ft_spawn spawn;
} sim_task;

/* Tasks are in order of phase. */
typedef struct {
    FT_ARRAY(sim_task) tasks;
    FT_ARRAY(sim_datum) data;
    int phase_count;
    bool is_maps; /* each phase is a map of the last group */
} sim_program;

/* These add to the program's last phase, and return an index. */
void sim_add_phase(sim_program *program);
int sim_add_task(sim_program *program, int group, int rank, double duration_s);
int sim_add_child(sim_program *program, int parent, int group, double duration_s);
int sim_add_datum(sim_program *program, uint64_t size_bytes);
int sim_add_put(sim_program *program, int rank, uint64_t size_bytes);
int sim_add_output(sim_program *program, int task, uint64_t size_bytes);

void sim_reads(sim_program *program, int task, int datum);
void sim_writes(sim_program *program, int task, int datum);

/* `count` tasks on one rank, each with an input of its own and 8 bytes of output. */
void sim_add_bag(sim_program *program, int rank, int count, double duration_s,
                 uint64_t input_bytes);

/* A valid program that uses every feature, in a few phases. */
sim_program sim_random_program(ft_random *random, int rank_count);

void sim_program_free(sim_program *program);

#endif
