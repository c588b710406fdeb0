/*
 * runtime-random SEED [ROUNDS [starve]]: each round starts a runtime, runs a few phases of seeded
 * random graphs and maps, and checks every value, that each fragment ran once, and that no data and
 * no heap block is left. With `starve`, one allocation on one rank fails in each round, and all
 * ranks must agree on how the round ended.
 */
#include <fragtune/runtime.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/random.h"
#include "tests/mpi/runtime/allocations.h"

enum {
    PHASES = 3,
    MAX_NODES = 120,
    MAX_INPUTS = 3,
    MAX_ITEMS = 300
};

typedef struct {
    size_t inputs[MAX_INPUTS];
    size_t input_count;
    size_t parent; /* the node that spawns it; itself for the program */
    uint32_t reads;
    size_t words; /* of its output */
    uint64_t traits;
    uint64_t value;
} node;

/* All ranks build the same graph. */
typedef struct {
    fragtune_runtime *runtime;
    int rank;
    int ranks;
    uint64_t seed;
    node nodes[MAX_NODES];
    size_t node_count;
    atomic_int run_count;
} trial;

static void require(const trial *self, bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "FAILED: seed %llu, rank %d: %s (last error: %s)\n",
                (unsigned long long)self->seed, self->rank, what, fragtune_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

/* Whether a node has a trait that one in `rarity` has. */
static bool has(const node *of, uint64_t trait, uint64_t rarity)
{
    return ft_hash_combine(of->traits, trait) % rarity == 0;
}

static void build_graph(trial *self, ft_random *random)
{
    self->node_count = 1 + ft_random_below(random, MAX_NODES);
    for (size_t i = 0; i < self->node_count; i++) {
        node *made = &self->nodes[i];
        *made = (node){.parent = i, .traits = ft_random_next(random), .value = i};
        made->words = 1 + ft_random_below(random, has(made, 0, 8) ? 30000 : 300);
        made->parent = has(made, 1, 4) ? ft_random_below(random, i + 1) : i;
        made->input_count = i > 0 && has(made, 2, 2) ? 1 + ft_random_below(random, MAX_INPUTS) : 0;
        for (size_t k = 0; k < made->input_count; k++) {
            made->inputs[k] = ft_random_below(random, i);
            self->nodes[made->inputs[k]].reads++;
            made->value = ft_hash_combine(made->value, self->nodes[made->inputs[k]].value);
        }
    }
}

static fragtune_data data_of(const trial *self, size_t index)
{
    const node *of = &self->nodes[index];
    return (fragtune_data){FRAGTUNE_NAME("value", index),
                           .home = has(of, 3, 3) ? fragtune_on((int64_t)index) : (fragtune_hint){0},
                           .reads = has(of, 4, 2) ? of->reads : 0, .keep = of->reads == 0};
}

static int spawn_node(trial *self, size_t index)
{
    const node *spawned = &self->nodes[index];
    fragtune_data inputs[MAX_INPUTS];
    for (size_t k = 0; k < spawned->input_count; k++) {
        inputs[k] = data_of(self, spawned->inputs[k]);
    }
    fragtune_data output = data_of(self, index);
    fragtune_fragment fragment = {.kernel = "node",
                                  .arguments = &index,
                                  .argument_size = sizeof index,
                                  .inputs = inputs,
                                  .input_count = spawned->input_count,
                                  .outputs = &output,
                                  .output_count = 1,
                                  .hint = has(spawned, 5, 5) ? fragtune_on((int64_t)spawned->words)
                                                             : (fragtune_hint){0},
                                  .pinned = has(spawned, 6, 8),
                                  .priority = has(spawned, 7, 4),
                                  .cost = has(spawned, 8, 3) ? 1e-3 : 0,
                                  .key = has(spawned, 9, 2) ? index : 0};
    return fragtune_spawn(self->runtime, &fragment);
}

static void doze(uint64_t traits)
{
    if (traits % 3 == 0) {
        ft_sleep_until_ns(ft_clock_ns() + (int64_t)(traits % 3000000));
    }
}

static int run_node(fragtune_call *call, void *context)
{
    trial *self = context;
    size_t index = *(const size_t *)fragtune_arguments(call, NULL);
    const node *running = &self->nodes[index];
    uint64_t value = index;
    for (size_t k = 0; k < running->input_count; k++) {
        size_t size = 0;
        const uint64_t *words = fragtune_input(call, k, &size);
        require(self, size == 8 * self->nodes[running->inputs[k]].words, "an input's size");
        for (size_t word = 0; word < size / 8; word++) {
            require(self, words[word] == words[0] + word, "an input's bytes");
        }
        value = ft_hash_combine(value, words[0]);
    }
    require(self, value == running->value, "a fragment's value");
    for (size_t child = index + 1; child < self->node_count; child++) {
        if (self->nodes[child].parent == index && spawn_node(self, child) != FRAGTUNE_OK) {
            return 1;
        }
    }
    doze(running->traits);
    uint64_t *output = fragtune_output(call, 0, 8 * running->words);
    for (size_t word = 0; output && word < running->words; word++) {
        output[word] = value + word;
    }
    atomic_fetch_add_explicit(&self->run_count, 1, memory_order_relaxed);
    return output == NULL;
}

/* Sleeps while it waits, as there may be many more ranks than cores. */
static int reduce(int value, MPI_Op operation)
{
    int done = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation, MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
        ft_sleep_until_ns(ft_clock_ns() + 50000);
    }
    return value;
}

static int run_graph(trial *self, ft_random *random)
{
    build_graph(self, random);
    self->run_count = 0;
    uint64_t spawning_ranks = 1 + ft_random_below(random, (uint64_t)self->ranks);
    for (size_t i = self->node_count; i-- > 0;) {
        const node *next = &self->nodes[i];
        if (next->parent == i && next->traits % spawning_ranks == (uint64_t)self->rank) {
            spawn_node(self, i);
        }
        if (next->reads == 0 && next->words % (size_t)self->ranks == (size_t)self->rank) {
            fragtune_data unread = data_of(self, i);
            fragtune_release(self->runtime, &unread);
        }
    }
    static uint64_t answer[30000];
    size_t size = 0;
    fragtune_data last = data_of(self, self->node_count - 1);
    fragtune_fetch(self->runtime, &last, answer, sizeof answer, &size);
    int status = fragtune_wait(self->runtime);
    if (status == FRAGTUNE_OK) {
        require(self, size > 0 && answer[0] == self->nodes[self->node_count - 1].value,
                "the answer");
        require(self, reduce(self->run_count, MPI_SUM) == (int)self->node_count, "each ran once");
    }
    return status;
}

static int mix_item(const void *item, void *result, void *context)
{
    (void)context;
    uint64_t value = *(const uint64_t *)item;
    doze(value % 8 == 0 ? value : 1);
    *(uint64_t *)result = ft_hash_mix(value);
    return 0;
}

static int run_map(trial *self, ft_random *shared)
{
    ft_random random = {ft_hash_combine(ft_random_next(shared), (uint64_t)self->rank)};
    uint64_t items[MAX_ITEMS] = {0};
    uint64_t results[MAX_ITEMS] = {0};
    size_t count = ft_random_below(&random, 3) == 0 ? ft_random_below(&random, MAX_ITEMS) : 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = ft_random_next(&random);
    }
    int status = fragtune_map(self->runtime, "mix", mix_item, NULL, count, items, 8, results, 8);
    for (size_t i = 0; i < count && status == FRAGTUNE_OK; i++) {
        require(self, results[i] == ft_hash_mix(items[i]), "a map's result");
    }
    return status;
}

/* Returns the round's status, and adds this rank's migrations. */
static int run_round(trial *self, ft_random *random, int *migrations)
{
    fragtune_options options = {.settings = "JOBS_LEFT_THRESHOLD=0 JOBS_DIFFERENCE_RATIO=0.1",
                                .quiet = true};
    int status = fragtune_init(MPI_COMM_WORLD, &options, &self->runtime);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    fragtune_register(self->runtime, "node", run_node, self);
    for (int phase = 0; phase < PHASES && status == FRAGTUNE_OK; phase++) {
        status = ft_random_below(random, 3) ? run_graph(self, random) : run_map(self, random);
        fragtune_statistics statistics;
        fragtune_get_statistics(self->runtime, &statistics);
        require(self, statistics.data_names == 0, "no data is left");
        *migrations += phase + 1 == PHASES ? (int)statistics.migrations : 0;
    }
    require(self, fragtune_finalize(self->runtime) == FRAGTUNE_OK, "fragtune_finalize");
    return status;
}

int main(int argc, char **argv)
{
    static trial self;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    uint64_t first_seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t rounds = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    bool starves = argc > 3;
    int failed_rounds = 0;
    int migrations = 0;
    for (self.seed = first_seed; self.seed < first_seed + rounds; self.seed++) {
        ft_random random = {self.seed};
        bool is_victim = ft_random_below(&random, (uint64_t)self.ranks) == (uint64_t)self.rank;
        long survivors = (long)ft_random_below(&random, 16U << ft_random_below(&random, 6));
        allocations_fail_after(starves && is_victim ? survivors : -1);
        int status = run_round(&self, &random, &migrations);
        bool lacked_memory = starves && strstr(fragtune_last_error(), "memory");
        require(&self, status == FRAGTUNE_OK || lacked_memory, "the round's status");
        require(&self, reduce(status, MPI_MAX) == status, "all ranks agree");
        require(&self, allocations_live() == 0, "no heap block is left");
        failed_rounds += status != FRAGTUNE_OK;
    }
    migrations = reduce(migrations, MPI_SUM);
    if (self.rank == 0) {
        printf("failed_rounds=%d migrations=%d\n", failed_rounds, migrations);
    }
    MPI_Finalize();
    return 0;
}
