/* Ranks reach the same code by different calls: one sends where its neighbour receives. The groups
 * between those calls are twins, and become one if no rank runs both, each runs them about as
 * often, and something shows that they are the same code. */
#include "analyzer/merge/stages.h"

#include "common/hash.h"
#include "common/rank_set.h"

enum {
    LEAST_LEAD = 4,          /* samples by which a function must lead to stand for its group */
    MOST_LENGTH_RATIO = 100, /* between twins that share only one end */
    MOST_CANDIDATES = 32     /* bounds the search among groups with one sign */
};

typedef enum {
    SAME_PLACES, /* where a rank could not record the callers */
    SAME_SURROUNDINGS,
    SAME_FUNCTION,
    SAME_END,
    SAME_START,
    SIGNS
} sign;

typedef struct {
    uint32_t group;
    uint32_t twin; /* the group that it has joined, or its own */
    ft_rank_set ranks;
    uint32_t last_rank; /* plus 1 */
    uint64_t count;
    double useful_ns;
    uint32_t path; /* that most of its samples have, if any does */
    uint32_t lead;
    uint64_t sign;
    double each; /* its count on a rank */
} candidate;

static void survey(ft_recording *recording, candidate *all)
{
    for (const ft_lane *lane = recording->lanes.items;
         lane < recording->lanes.items + recording->lanes.count; lane++) {
        for (size_t entry = lane->entries.first; entry < lane->entries.end; entry++) {
            const uint32_t group = ft_shape_of(recording, entry)->group;
            if (group != FT_NONE && all[group].last_rank != lane->rank + 1) {
                all[group].last_rank = lane->rank + 1;
                recording->failed |= ft_rank_set_add(&all[group].ranks, (int)lane->rank) != 0;
            }
            candidate *own = &all[FT_MIN((size_t)group, recording->groups.count)];
            own->count++;
            own->useful_ns += (double)ft_useful_before(recording, lane, entry);
        }
    }
    for (const ft_sample *sample = recording->samples.items;
         sample < recording->samples.items + recording->samples.count; sample++) {
        candidate *own = &all[FT_MIN((size_t)ft_shape_of(recording, sample->entry)->group,
                                     recording->groups.count)];
        const uint32_t path =
            recording->frames.items[recording->frames.items[sample->frame].own].path;
        own->path = own->lead == 0 ? path : own->path;
        own->lead = own->path == path ? own->lead + 1 : own->lead - 1;
    }
}

static uint64_t surroundings_of(const ft_site *site)
{
    return ft_pair_key(site->caller, site->function);
}

static uint64_t place_of(const ft_site *site)
{
    return ft_hash_combine(ft_hash_mix(site->module), site->offset);
}

static bool lacks_callers(const ft_recording *recording, const candidate *own)
{
    const ft_group *group = &recording->groups.items[own->group];
    return recording->sites.items[group->from_site].caller == 0 ||
           recording->sites.items[group->to_site].caller == 0;
}

/* Groups with the same nonzero value show the sign. */
static uint64_t sign_of(const ft_recording *recording, const candidate *own, sign kind)
{
    const ft_group *group = &recording->groups.items[own->group];
    if (group->kind != FT_GROUP_BETWEEN_CALLS || own->count == 0 || own->twin != own->group) {
        return 0;
    }
    const ft_site *from = &recording->sites.items[group->from_site];
    const ft_site *to = &recording->sites.items[group->to_site];
    switch (kind) {
    case SAME_PLACES:
        return from->module == 0 || to->module == 0 ? 0
                                                    : ft_hash_combine(place_of(from), place_of(to));
    case SAME_SURROUNDINGS: /* it leaves one function and enters another */
        return surroundings_of(from) == surroundings_of(to) || from->function == 0 ||
                       to->function == 0
                   ? 0
                   : ft_hash_combine(ft_hash_mix(surroundings_of(from)), surroundings_of(to));
    case SAME_FUNCTION:
        return own->lead >= LEAST_LEAD ? own->path : 0;
    case SAME_END:
        return to->module != 0 && to->kind != FT_KIND_FINALIZE ? group->to_site + 1 : 0;
    default:
        return from->module != 0 && from->kind != FT_KIND_INIT ? group->from_site + 1 : 0;
    }
}

static int compare_candidates(const void *left_item, const void *right_item)
{
    const candidate *left = *(candidate *const *)left_item;
    const candidate *right = *(candidate *const *)right_item;
    if (left->sign != right->sign) {
        return FT_COMPARE(left->sign, right->sign);
    }
    return left->each != right->each ? FT_COMPARE(right->each, left->each)
                                     : FT_COMPARE(left->group, right->group);
}

static bool are_apart(ft_rank_set left, ft_rank_set right)
{
    for (int rank = ft_rank_set_next(right, 0); rank >= 0;
         rank = ft_rank_set_next(right, rank + 1)) {
        if (ft_rank_set_has(left, rank)) {
            return false;
        }
    }
    return true;
}

static bool run_other_code(const candidate *left, const candidate *right)
{
    return left->lead >= LEAST_LEAD && right->lead >= LEAST_LEAD && left->path != right->path;
}

/* The instant between two calls has no samples to show that it is other code. */
static bool differ_in_length(const candidate *left, const candidate *right)
{
    const double left_ns = left->useful_ns / (double)left->count;
    const double right_ns = right->useful_ns / (double)right->count;
    return fmax(left_ns, right_ns) > MOST_LENGTH_RATIO * fmax(fmin(left_ns, right_ns), 1000);
}

static void join_by(ft_recording *recording, candidate **order, size_t count, sign kind)
{
    for (size_t index = 0; index < count; index++) {
        candidate *own = order[index];
        own->sign = sign_of(recording, own, kind);
        own->each = (double)own->count / FT_MAX(ft_rank_set_count(own->ranks), 1);
    }
    ft_sort((void *)order, count, sizeof(candidate *), compare_candidates);
    for (size_t index = 0; index < count; index++) {
        candidate *own = order[index];
        for (size_t next = index + 1;
             own->sign != 0 && own->twin == own->group &&
             next < FT_MIN(count, index + MOST_CANDIDATES) && order[next]->sign == own->sign &&
             2 * order[next]->each > own->each;
             next++) {
            candidate *other = order[next];
            if (other->twin == other->group && are_apart(own->ranks, other->ranks) &&
                (kind != SAME_PLACES || lacks_callers(recording, own) ||
                 lacks_callers(recording, other)) &&
                (kind == SAME_SURROUNDINGS || !run_other_code(own, other)) &&
                (kind < SAME_END || !differ_in_length(own, other))) {
                recording->failed |= ft_rank_set_unite(&own->ranks, other->ranks) != 0;
                own->count += other->count;
                own->useful_ns += other->useful_ns;
                other->twin = own->group;
            }
        }
    }
}

static uint32_t twin_of(const candidate *all, uint32_t group)
{
    while (group != FT_NONE && all[group].twin != group) {
        group = all[group].twin;
    }
    return group;
}

static void relabel(ft_recording *recording, const candidate *all)
{
    for (size_t index = 0; index < recording->shapes.count; index++) {
        recording->shapes.items[index].group = twin_of(all, recording->shapes.items[index].group);
    }
    for (size_t index = 0; index < recording->late_totals.count; index++) {
        ft_late_total *total = &recording->late_totals.items[index];
        total->subject =
            total->kind == FT_TOTAL_FRAGMENT ? twin_of(all, total->subject) : total->subject;
    }
    for (size_t index = 0; index < recording->counter_sums.count; index++) {
        recording->counter_sums.items[index].group =
            twin_of(all, recording->counter_sums.items[index].group);
    }
}

void ft_join_twin_groups(ft_recording *recording)
{
    const size_t count = recording->groups.count;
    candidate *all = ft_recording_allocate(recording, count, sizeof *all);
    candidate **order = (candidate **)ft_recording_allocate(recording, count, sizeof(candidate *));
    if (all && order) {
        for (uint32_t group = 0; group < count; group++) {
            all[group].group = all[group].twin = group;
            order[group] = &all[group];
        }
        survey(recording, all);
        for (sign kind = 0; kind < SIGNS; kind++) {
            join_by(recording, order, count, kind);
        }
        relabel(recording, all);
        for (size_t group = 0; group < count; group++) {
            ft_rank_set_clear(&all[group].ranks);
        }
    }
    ft_spill_release(all);
    ft_spill_release((void *)order);
}
