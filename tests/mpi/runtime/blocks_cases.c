/* <fragtune/blocks.h>: messages, blocks that come, go and move, limits and failures. */
#include <fragtune/blocks.h>
#include <string.h>

#include "common/hash.h"
#include "tests/mpi/runtime/cases.h"

typedef struct {
    int64_t id;
    int64_t last_from;
    int64_t last_number;
    int64_t received;
} cell;

typedef struct {
    fragtune_blocks *set;
    int64_t ids; /* all lie below this */
    int step;
    int64_t live; /* blocks in this rank's memory */
    bool unpack_fails;
    int64_t failing_id;
} world;

static size_t size_of(const void *block, void *context)
{
    (void)block, (void)context;
    return sizeof(cell);
}

static void pack(const void *block, void *bytes, void *context)
{
    (void)context;
    memcpy(bytes, block, sizeof(cell));
}

static cell *create(world *all, int64_t id)
{
    cell *own = malloc(sizeof *own);
    CHECK(own);
    *own = (cell){.id = id};
    all->live++;
    return own;
}

static void *unpack(int64_t id, const void *bytes, size_t size, void *context)
{
    world *all = context;
    CHECK(size == sizeof(cell) && ((const cell *)bytes)->id == id);
    return all->unpack_fails && all->live % 3 == 2 ? NULL : memcpy(create(all, id), bytes, size);
}

static void destroy(void *block, void *context)
{
    ((world *)context)->live--;
    free(block);
}

/* All blocks start on rank 0. */
static void open_world(fixture *self, world *all, int64_t count)
{
    *all = (world){.ids = count, .failing_id = -1};
    const fragtune_block_type type = {size_of, pack, unpack, destroy, all, {0}};
    CHECK_OK(fragtune_blocks_create(self->runtime, "cells", &type, &all->set));
    for (int64_t id = 0; id < count && self->rank == 0; id++) {
        CHECK_OK(fragtune_blocks_add(all->set, id, create(all, id)));
    }
}

static void close_world(world *all, uint64_t count)
{
    CHECK(sum_over_ranks(fragtune_blocks_count(all->set)) == count);
    CHECK(all->live == (int64_t)fragtune_blocks_count(all->set));
    CHECK_OK(fragtune_blocks_destroy(all->set));
    CHECK(all->live == 0);
}

/* Weights are given, so that what moves does not depend on the machine; the sleep prices them. */
static int weigh_evenly(int64_t id, void *block, void *context)
{
    (void)block;
    world *all = context;
    sleep_us(all->ids < 1000 ? 100 : 0);
    return id == all->failing_id ? 42 : fragtune_blocks_weigh(all->set, id, 1);
}

static int run_steps(world *all, int steps)
{
    int status = FRAGTUNE_OK;
    for (int step = 0; step < steps && status == FRAGTUNE_OK; step++) {
        fragtune_blocks_each(all->set, "weigh", weigh_evenly, all);
        status = fragtune_blocks_balance(all->set);
    }
    return status;
}

/* A third of the odd blocks is absent in each step; the even ones always exist. */
static bool exists(int64_t id, int step)
{
    return id % 2 == 0 || step == 0 || ft_hash_combine((uint64_t)id, (uint64_t)step) % 3 != 0;
}

static int64_t addressee(const world *all, int64_t from, int number)
{
    return (from + 1 + (int64_t)(number / 2 * (1 + all->step % 5))) % all->ids;
}

static int talk(int64_t id, void *block, void *context)
{
    world *all = context;
    *(cell *)block = (cell){.id = id, .last_from = -1};
    bool is_hot = (id + all->step / 8 * all->ids / 3) % all->ids < all->ids / 4;
    sleep_us(is_hot ? 300 : 0);
    CHECK_OK(fragtune_blocks_weigh(all->set, id, is_hot ? 30 : 1));
    for (int64_t number = 0; number < 4; number++) {
        int64_t to = addressee(all, id, (int)number);
        if (exists(to, all->step + 1)) {
            CHECK_OK(fragtune_blocks_send(all->set, id, to, &number, sizeof number));
        }
    }
    if (!exists(id, all->step + 1)) {
        CHECK_OK(fragtune_blocks_remove(all->set, id));
    } else if (!exists(id + 1, all->step) && exists(id + 1, all->step + 1)) {
        cell *child = create(all, id + 1);
        child->last_from = -1;
        CHECK_OK(fragtune_blocks_add(all->set, id + 1, child));
    }
    return 0;
}

static int hear(int64_t id, void *block, int64_t from, const void *bytes, size_t size,
                void *context)
{
    cell *own = block;
    int64_t number = *(const int64_t *)bytes;
    CHECK(own->id == id && size == sizeof number && addressee(context, from, (int)number) == id);
    CHECK(from > own->last_from || (from == own->last_from && number > own->last_number));
    *own = (cell){id, from, number, own->received + 1};
    return 0;
}

/* In every other step the balance comes first, so that messages have to find blocks that moved. */
static void messages_arrive_in_order_as_blocks_come_go_and_move(fixture *self)
{
    world all;
    open_world(self, &all, 60);
    uint64_t count = 0;
    for (; all.step < 40; all.step++) {
        CHECK_OK(fragtune_blocks_each(all.set, "talk", talk, &all));
        CHECK_OK(all.step % 2 ? fragtune_blocks_balance(all.set) : 0);
        CHECK_OK(fragtune_blocks_exchange(all.set, hear, &all));
        CHECK_OK(all.step % 2 ? 0 : fragtune_blocks_balance(all.set));
        uint64_t sent = 0;
        uint64_t received = 0;
        count = 0;
        for (int64_t id = 0; id < all.ids; id++) {
            const cell *own = fragtune_blocks_find(all.set, id);
            int owner = 0;
            CHECK((fragtune_blocks_owner(all.set, id, &owner) == 0) == exists(id, all.step + 1));
            CHECK((owner == self->rank) == (own != NULL));
            count += exists(id, all.step + 1);
            received += own ? (uint64_t)own->received : 0;
            for (int number = 0; number < 4; number++) {
                sent += exists(id, all.step) && exists(addressee(&all, id, number), all.step + 1);
            }
        }
        CHECK(sum_over_ranks(received) == sent);
    }
    CHECK(self->ranks == 1 || sum_over_ranks(statistics_of(self).migrations) > 0);
    close_world(&all, count);
}

static void failures_reach_all_ranks_and_lose_nothing(fixture *self)
{
    world all;
    open_world(self, &all, 30);
    if (self->rank == self->last) {
        cell *twin = create(&all, 7);
        if (fragtune_blocks_add(all.set, 7, twin) != FRAGTUNE_OK) {
            destroy(twin, &all);
        }
    }
    CHECK_FAILURE(fragtune_blocks_balance(all.set), FRAGTUNE_ERROR_DUPLICATE_BLOCK, "block 7");
    CHECK_OK(self->rank > 0 && self->rank == self->last ? fragtune_blocks_remove(all.set, 7) : 0);
    CHECK_OK(self->rank == 0 ? fragtune_blocks_send(all.set, 3, -99, NULL, 0) : 0);
    CHECK_FAILURE(fragtune_blocks_exchange(all.set, hear, &all), FRAGTUNE_ERROR_NO_BLOCK,
                  "block 3 sent a message to block -99");
    all.failing_id = 5;
    CHECK_FAILURE(run_steps(&all, 1), FRAGTUNE_ERROR_KERNEL, "weigh returned 42 for block 5");
    all.failing_id = -1;
    if (self->ranks > 1) {
        all.unpack_fails = true;
        CHECK_FAILURE(run_steps(&all, 500), FRAGTUNE_ERROR_UNPACK, "unpack returned NULL");
        CHECK(all.live == (self->rank == 0 ? 30 : 0));
        all.unpack_fails = false;
        CHECK_FAILURE(self->rank ? fragtune_blocks_balance(all.set)
                                 : fragtune_blocks_exchange(all.set, NULL, NULL),
                      FRAGTUNE_ERROR_MISMATCH, "the same collective calls");
    }
    for (int step = 0; sum_over_ranks(all.live == 0) > 0; step++) {
        CHECK(step < 5000 && run_steps(&all, 1) == FRAGTUNE_OK);
    }
    close_world(&all, 30);
}

static void a_rank_gets_no_more_than_its_memory_holds(fixture *self)
{
    world all;
    open_world(self, &all, 60);
    CHECK_OK(fragtune_blocks_limit_memory(all.set, (self->rank == 0 ? 58 : 4) * sizeof(cell)));
    CHECK_OK(run_steps(&all, 12));
    CHECK(self->ranks == 1 || all.live <= (self->rank == 0 ? 58 : 4));
    close_world(&all, 60);
}

static int work_slowly_on_rank_0(int64_t id, void *block, void *context)
{
    (void)block;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sleep_us(rank == 0 ? 4000 : 1000);
    return fragtune_blocks_weigh(((world *)context)->set, id, 1);
}

static void a_slow_rank_gets_less_of_the_given_weight(fixture *self)
{
    world all;
    open_world(self, &all, 12 * (int64_t)self->ranks);
    int step = 0;
    for (; step < 8 || sum_over_ranks(self->rank == 0 && self->ranks > 1 && all.live > 8); step++) {
        CHECK(step < 60);
        CHECK_OK(fragtune_blocks_each(all.set, "work", work_slowly_on_rank_0, &all));
        CHECK_OK(fragtune_blocks_balance(all.set));
    }
    close_world(&all, (uint64_t)all.ids);
}

static void in_a_large_set_a_rank_knows_its_neighbours(fixture *self)
{
    world all;
    open_world(self, &all, FRAGTUNE_BLOCKS_ALL_KNOWN + 1000);
    for (int64_t id = 0; id < all.ids && self->rank == 0; id++) {
        CHECK_OK(fragtune_blocks_link(all.set, id, (id + 1) % all.ids, 8));
    }
    CHECK_OK(fragtune_blocks_limit_memory(
        all.set, self->rank == 0 ? (size_t)all.ids / 2 * sizeof(cell) : 0));
    CHECK_OK(fragtune_blocks_publish(all.set));
    uint64_t epoch = fragtune_blocks_epoch(all.set);
    CHECK_OK(fragtune_blocks_balance(all.set));
    CHECK((fragtune_blocks_epoch(all.set) > epoch) == (self->ranks > 1));
    uint64_t owner_sum = 0;
    for (size_t i = 0; i < fragtune_blocks_count(all.set); i++) {
        int64_t id = 0;
        int owner = -1;
        ((cell *)fragtune_blocks_at(all.set, i, &id))->last_from = -1;
        CHECK_OK(fragtune_blocks_owner(all.set, (id + 1) % all.ids, &owner));
        owner_sum += (uint64_t)owner;
        CHECK_OK(fragtune_blocks_send(all.set, id, addressee(&all, id, 2000), &(int64_t){2000}, 8));
    }
    CHECK(sum_over_ranks(owner_sum) == sum_over_ranks((uint64_t)(self->rank * all.live)));
    CHECK_OK(fragtune_blocks_exchange(all.set, hear, &all));
    for (size_t i = 0; i < fragtune_blocks_count(all.set); i++) {
        CHECK(((const cell *)fragtune_blocks_at(all.set, i, NULL))->received == 1);
    }
    close_world(&all, (uint64_t)all.ids);
}

const test_case blocks_cases[] = {CASE(messages_arrive_in_order_as_blocks_come_go_and_move),
                                  CASE(failures_reach_all_ranks_and_lose_nothing),
                                  CASE(a_rank_gets_no_more_than_its_memory_holds),
                                  CASE(a_slow_rank_gets_less_of_the_given_weight),
                                  CASE(in_a_large_set_a_rank_knows_its_neighbours),
                                  {0}};
