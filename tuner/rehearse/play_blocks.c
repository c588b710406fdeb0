/* Plays a recording's blocks on the real balancer: each takes its recorded time in each step, packs
 * to its recorded size, and sends its neighbours their usual bytes. */
#include <fragtune/blocks.h>
#include <string.h>

#include "common/clock.h"
#include "tuner/rehearse/play.h"
#include "tuner/rehearse/together.h"
#include "tuner/replay/blocks/placement.h"
#include "tuner/replay/engine/agenda.h"

/* Every rank has one of these for every block, and a block in the set is a pointer to it. */
typedef struct {
    const ft_graph_fragment *run; /* in the latest step in which it existed */
    ft_link_range links;
} block;

typedef struct {
    const ft_rehearsal *rehearsal;
    const ft_graph *graph;
    fragtune_blocks *set;
    block *blocks;
    uint32_t *places;
    unsigned char *message; /* as large as any */
    uint32_t phase;
} player;

static bool exists(const player *self, const block *each)
{
    return each->run && each->run->phase == self->phase;
}

static size_t size_of(const void *each, void *context)
{
    (void)context;
    return FT_MAX(((const block *)each)->run->argument_bytes, sizeof(uint32_t));
}

static void pack(const void *each, void *bytes, void *context)
{
    *(uint32_t *)memset(bytes, 0, size_of(each, context)) =
        ft_block_index(((const block *)each)->run);
}

static void *unpack(int64_t id, const void *bytes, size_t size, void *context)
{
    (void)id;
    (void)size;
    return &((player *)context)->blocks[*(const uint32_t *)bytes];
}

static int run_block(int64_t id, void *data, void *context)
{
    const player *self = context;
    const block *own = data;
    int64_t start_ns = ft_clock_ns();
    for (size_t i = own->links.first; i < own->links.end; i++) {
        const ft_graph_link *link = &self->graph->links.items[i];
        const block *neighbour = &self->blocks[link->to];
        if (exists(self, neighbour)) {
            fragtune_blocks_send(self->set, id, (int64_t)neighbour->run->label, self->message,
                                 (size_t)link->bytes);
        }
    }
    ft_rehearsal_take_time(self->rehearsal, start_ns, ft_virtual_ns(own->run->duration_s));
    return 0;
}

static int ignore_message(int64_t id, void *data, int64_t from, const void *bytes, size_t size,
                          void *context)
{
    (void)id, (void)data, (void)from, (void)bytes, (void)size, (void)context;
    return 0;
}

/* A failure of the set's local calls comes out in the next collective one. */
static void begin_step(player *self, ft_link_range *links)
{
    const ft_graph_phase *step = &self->graph->phases[self->phase];
    for (uint32_t i = step->first; i < step->first + step->count; i++) {
        const ft_graph_fragment *run = &self->graph->fragments[i];
        block *each = &self->blocks[ft_block_index(run)];
        bool is_new = !each->run || each->run->phase + 1 != self->phase;
        *each = (block){.run = run};
        const ft_graph_fragment *replaced = run->hinted ? self->blocks[run->hint].run : NULL;
        if (replaced
                ? fragtune_blocks_find(self->set, (int64_t)replaced->label) != NULL
                : is_new && self->places[ft_block_index(run)] == (uint32_t)self->rehearsal->rank) {
            fragtune_blocks_add(self->set, (int64_t)run->label, each);
        }
    }
    for (size_t i = fragtune_blocks_count(self->set); i-- > 0;) {
        int64_t id = 0;
        if (!exists(self, fragtune_blocks_at(self->set, i, &id))) {
            fragtune_blocks_remove(self->set, id);
        }
    }
    ft_advance_links(self->graph, self->phase, links);
    for (size_t i = links->first; i < links->end; i++) {
        ft_link_range *own = &self->blocks[self->graph->links.items[i].from].links;
        *own = (ft_link_range){own->end == i ? own->first : i, i + 1};
    }
}

static int begin_set(player *self, fragtune_runtime *runtime, ft_link_range *links)
{
    const fragtune_block_type type = {
        .size = size_of, .pack = pack, .unpack = unpack, .context = self};
    const int status = fragtune_blocks_destroy(self->set);
    self->set = NULL;
    links->first = links->end;
    return status == FRAGTUNE_OK ? fragtune_blocks_create(runtime, "blocks", &type, &self->set)
                                 : status;
}

static int play(player *self, fragtune_runtime *runtime, double *elapsed_s)
{
    ft_link_range links = {0};
    int status = begin_set(self, runtime, &links);
    int64_t start_ns = ft_clock_ns();
    for (; status == FRAGTUNE_OK && self->phase < self->graph->phase_count; self->phase++) {
        if (self->phase > 0 && self->graph->phases[self->phase].begins_set &&
            (status = begin_set(self, runtime, &links)) != FRAGTUNE_OK) {
            break;
        }
        begin_step(self, &links);
        fragtune_blocks_each(self->set, "blocks", run_block, self);
        ft_rehearsal_take_time(
            self->rehearsal, ft_clock_ns(),
            ft_virtual_ns(ft_graph_stay_of(self->graph, self->phase, 0)->program_s));
        status = links.end > links.first ? fragtune_blocks_exchange(self->set, ignore_message, NULL)
                                         : FRAGTUNE_OK;
        status = status == FRAGTUNE_OK ? fragtune_blocks_balance(self->set) : status;
    }
    *elapsed_s = ft_seconds(ft_clock_ns() - start_ns);
    return fragtune_blocks_destroy(self->set) | status;
}

int ft_rehearse_blocks(const ft_rehearsal *rehearsal, fragtune_runtime *runtime, double *elapsed_s,
                       ft_error *error)
{
    const ft_graph *graph = rehearsal->script->graph;
    float most_bytes = 1;
    for (size_t i = 0; i < graph->links.count; i++) {
        most_bytes = FT_MAX(most_bytes, graph->links.items[i].bytes);
    }
    player self = {.rehearsal = rehearsal,
                   .graph = graph,
                   .blocks = calloc(graph->block_count, sizeof(block)),
                   .places = ft_place_blocks(graph, rehearsal->script->ranks),
                   .message = calloc((size_t)most_bytes, 1)};
    bool lacks_memory = !self.blocks || !self.places || !self.message;
    int status = ft_any_rank(lacks_memory) || lacks_memory ? ft_fail_memory(error) : 0;
    if (status == 0 && play(&self, runtime, elapsed_s) != FRAGTUNE_OK) {
        status = ft_fail(error, "%s", "");
    }
    free(self.blocks);
    free(self.places);
    free(self.message);
    return status;
}
