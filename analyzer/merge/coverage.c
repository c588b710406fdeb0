/* Estimates what the gaps of a long run hide.
 *
 * A gap tells exactly how long each rank was in MPI, and how far the run's heaviest rank was above
 * the mean. It does not tell how much of the other time in MPI was imbalance. The stretches tell
 * what share of that usually is, and how much of any surplus. Each stretch stands for itself and
 * for half of the gaps beside it. The error is found by leaving out one at a time. */
#include "analyzer/merge/stages.h"

/* Communication often costs the same in long and short steps, which takes the slope past 1. */
static const double STEEPEST_SLOPE = 1.5;
/* Waiting that the stretches did not foresee is charged to their causes only up to this factor. */
static const double MOST_CAUSE_SCALE = 3;
/* The doubt in what the slope adds. */
static const double SLOPE_DOUBT = 0.25;
/* Less than this share of the run is the steps' own noise. */
static const double MOST_BLUR = 0.1;

typedef struct {
    double useful_ns; /* these two are means over the ranks */
    double lost_ns;
    double largest_ns;
    double heaviest_ns; /* of the run's heaviest rank */
    double rank_ns;     /* of the rank being added up */
    int64_t start_ns;
    int64_t end_ns;
    uint32_t rank; /* plus 1 */
    bool has_gap;
} step_sums;

typedef struct {
    double length_ns;
    double lost_ns;
    double imbalance_ns;
} loss;

typedef struct {
    loss steps; /* of its whole steps */
    double lost_ns;
    double stands_for_ns;
} stretch_sums;

typedef struct {
    ft_recording *recording;
    ft_tally *tally;
    step_sums *steps;
    size_t step_count;
    stretch_sums *stretches;
    double lost_ns;
    uint32_t heaviest_rank;
    bool omits_lead; /* from all three parts of a loss */
} estimator;

static int compare_starts(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_detailed_span *)left)->start_ns,
                      ((const ft_detailed_span *)right)->start_ns);
}

/* The times at which all ranks kept detail. */
static void list_stretches(ft_recording *recording, ft_tally *tally)
{
    FT_ARRAY(ft_detailed_span) gaps = {0};
    for (size_t index = 0; index < recording->gaps.count; index++) {
        const ft_gap *gap = &recording->gaps.items[index];
        ft_recording_push(recording, &gaps, (ft_detailed_span){gap->begin_ns, gap->end_ns, 0});
    }
    for (const ft_rank *rank = recording->ranks; rank < recording->ranks + recording->rank_count;
         rank++) {
        if (rank->is_summed) {
            ft_recording_push(recording, &gaps,
                              (ft_detailed_span){rank->summed_from_ns, INT64_MAX, 0});
        }
    }
    ft_sort(gaps.items, gaps.count, sizeof(ft_detailed_span), compare_starts);
    int64_t from_ns = 0;
    for (size_t index = 0; index <= gaps.count; index++) {
        const int64_t to_ns =
            index < gaps.count ? gaps.items[index].start_ns : recording->elapsed_ns;
        if (to_ns > from_ns || (index == gaps.count && to_ns == from_ns)) {
            tally->failed |=
                ft_array_push(&tally->stretches, (ft_detailed_span){from_ns, to_ns, 1}) != 0;
        }
        from_ns = index < gaps.count ? FT_MAX(from_ns, gaps.items[index].end_ns) : from_ns;
    }
    ft_spill_free(&gaps);
}

static uint32_t find_heaviest_rank(const ft_recording *recording, const ft_tally *tally)
{
    uint32_t heaviest = 0;
    double most_ns = 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        double useful_ns = 0;
        const ft_range lanes = recording->ranks[rank].lanes;
        for (size_t index = lanes.first; index < lanes.end; index++) {
            const ft_lane *lane = &recording->lanes.items[index];
            for (size_t entry = lane->entries.first; entry < lane->entries.end && ft_is_timed(lane);
                 entry++) {
                useful_ns +=
                    (double)ft_useful_before(recording, lane, entry) / tally->ranks[rank].width;
            }
        }
        heaviest = useful_ns > most_ns ? rank : heaviest;
        most_ns = fmax(most_ns, useful_ns);
    }
    return heaviest;
}

static void add_lane(estimator *state, const ft_lane *lane)
{
    const ft_recording *recording = state->recording;
    const double width = state->tally->ranks[lane->rank].width;
    const double share = 1 / width / state->tally->traced_ranks;
    ft_cut_cursor cursor = {0};
    for (size_t entry = lane->entries.first; entry < lane->entries.end; entry++) {
        ft_pass_cuts(recording, &recording->ranks[lane->rank].step_ends, lane, entry, &cursor);
        step_sums *step = &state->steps[FT_MIN((size_t)cursor.passed, state->step_count - 1)];
        const int64_t useful_ns = ft_useful_before(recording, lane, entry);
        const int64_t begin_ns = ft_begin_of(recording, entry);
        const double lost_ns = (double)(ft_end_of(recording, entry) - begin_ns) * share;
        const bool is_gap = ft_shape_of(recording, entry)->role == FT_ROLE_SUMMARY;
        step->start_ns = step->rank == 0 ? begin_ns - useful_ns : step->start_ns;
        step->end_ns =
            lane->thread == 0 ? FT_MAX(step->end_ns, ft_end_of(recording, entry)) : step->end_ns;
        step->rank_ns =
            (step->rank == lane->rank + 1 ? step->rank_ns : 0) + (double)useful_ns / width;
        step->rank = lane->rank + 1;
        step->largest_ns = fmax(step->largest_ns, step->rank_ns);
        step->heaviest_ns += lane->rank == state->heaviest_rank ? (double)useful_ns / width : 0;
        step->useful_ns += (double)useful_ns * share;
        step->lost_ns += lost_ns;
        step->has_gap |= is_gap;
        state->lost_ns += lost_ns;
        const ft_detailed_span *stretch = is_gap ? NULL : ft_stretch_at(state->tally, begin_ns);
        if (stretch) {
            state->stretches[stretch - state->tally->stretches.items].lost_ns += lost_ns;
        }
    }
}

static loss loss_of(const estimator *state, const step_sums *step)
{
    const double lead_ns = state->omits_lead ? step->heaviest_ns - step->useful_ns : 0;
    return (loss){step->useful_ns + step->lost_ns - lead_ns, step->lost_ns - lead_ns,
                  step->largest_ns - step->useful_ns - lead_ns};
}

static void add_loss(loss *sum, loss more, double weight)
{
    sum->length_ns += weight * more.length_ns;
    sum->lost_ns += weight * more.lost_ns;
    sum->imbalance_ns += weight * more.imbalance_ns;
}

/* NULL unless it is a whole step. */
static stretch_sums *stretch_of(const estimator *state, const step_sums *step)
{
    const ft_detailed_span *stretch =
        step->has_gap || step->rank == 0
            ? NULL
            : ft_stretch_at(state->tally, step->start_ns + (step->end_ns - step->start_ns) / 2);
    return stretch ? &state->stretches[stretch - state->tally->stretches.items] : NULL;
}

static void weigh_stretches(estimator *state)
{
    ft_detailed_span *all = state->tally->stretches.items;
    const size_t count = state->tally->stretches.count;
    /* A last stretch that only holds the program's end stands for nothing else. */
    const size_t typical =
        count - (count > 1 && all[count - 1].end_ns >= state->recording->elapsed_ns &&
                 state->stretches[count - 1].steps.length_ns == 0);
    double seen_ns = 0;
    double foreseen_ns = 0;
    for (size_t index = 0; index < count; index++) {
        const double length_ns = (double)(all[index].end_ns - all[index].start_ns);
        const int64_t from_ns =
            index == 0 ? 0 : all[index - 1].end_ns / 2 + all[index].start_ns / 2;
        const int64_t to_ns = index + 1 == typical ? state->recording->elapsed_ns
                              : index < typical
                                  ? all[index].end_ns / 2 + all[index + 1].start_ns / 2
                                  : 0;
        stretch_sums *sums = &state->stretches[index];
        sums->stands_for_ns = fmax((double)(to_ns - from_ns), length_ns);
        all[index].weight = length_ns > 0 ? sums->stands_for_ns / length_ns : 1;
        seen_ns += sums->lost_ns;
        foreseen_ns += (all[index].weight - 1) * sums->lost_ns;
    }
    const double scale =
        foreseen_ns > 0 ? fmin((state->lost_ns - seen_ns) / foreseen_ns, MOST_CAUSE_SCALE) : 1;
    for (size_t index = 0; index < count; index++) {
        all[index].weight = 1 + (all[index].weight - 1) * fmax(scale, 0);
    }
}

static double weight_of(const stretch_sums *stretch)
{
    return stretch->steps.length_ns > 0 ? stretch->stands_for_ns / stretch->steps.length_ns : 0;
}

/* How much of a step's unusual time in MPI is imbalance. Signs in place of squares keep one long
 * step from deciding it. */
static double find_slope(const estimator *state, loss usual)
{
    double imbalance_ns = 0;
    double lost_ns = 0;
    for (const step_sums *step = state->steps; step < state->steps + state->step_count; step++) {
        const stretch_sums *stretch = stretch_of(state, step);
        if (stretch) {
            loss surplus = loss_of(state, step);
            add_loss(&surplus, usual, -surplus.length_ns / usual.length_ns);
            imbalance_ns += copysign(weight_of(stretch), surplus.lost_ns) * surplus.imbalance_ns;
            lost_ns += weight_of(stretch) * fabs(surplus.lost_ns);
        }
    }
    return lost_ns > 0 ? fmin(fmax(imbalance_ns / lost_ns, 0), STEEPEST_SLOPE) : 1;
}

static double imbalance_in(loss gap, loss usual, double slope)
{
    const double scale = gap.length_ns / usual.length_ns;
    return scale * usual.imbalance_ns + slope * (gap.lost_ns - scale * usual.lost_ns);
}

static double find_error(const estimator *state, loss gaps, loss usual, double slope)
{
    double squares_ns2 = 0;
    size_t count = 0;
    for (const stretch_sums *stretch = state->stretches;
         stretch < state->stretches + state->tally->stretches.count; stretch++) {
        loss others = usual;
        add_loss(&others, stretch->steps, -weight_of(stretch));
        if (weight_of(stretch) > 0 && others.length_ns > 1e-6 * usual.length_ns) {
            squares_ns2 +=
                pow(imbalance_in(gaps, others, slope) - imbalance_in(gaps, usual, slope), 2);
            count++;
        }
    }
    const double surplus_ns = gaps.lost_ns - gaps.length_ns / usual.length_ns * usual.lost_ns;
    const double possible_ns = fmax(gaps.lost_ns - gaps.imbalance_ns, 0);
    return count < 3 ? possible_ns
                     : fmin(2 * sqrt(squares_ns2 + pow(SLOPE_DOUBT * surplus_ns, 2)), possible_ns);
}

static void sum_stretches(estimator *state)
{
    for (size_t index = 0; index < state->tally->stretches.count; index++) {
        state->stretches[index].steps = (loss){0};
    }
    for (const step_sums *step = state->steps; step < state->steps + state->step_count; step++) {
        stretch_sums *stretch = stretch_of(state, step);
        if (stretch) {
            add_loss(&stretch->steps, loss_of(state, step), 1);
        }
    }
}

/* Gives how far the imbalance of the stretches' steps strays from the usual, over the whole run. */
static double compare_gaps(estimator *state, bool omits_lead, loss *usual, loss *gaps)
{
    state->omits_lead = omits_lead;
    sum_stretches(state);
    *usual = *gaps = (loss){0};
    for (size_t index = 0; index < state->tally->stretches.count; index++) {
        add_loss(usual, state->stretches[index].steps, weight_of(&state->stretches[index]));
    }
    for (const step_sums *step = state->steps; step < state->steps + state->step_count; step++) {
        add_loss(gaps, loss_of(state, step), step->has_gap);
    }
    double strays_ns = 0;
    for (const step_sums *step = state->steps; step < state->steps + state->step_count; step++) {
        const stretch_sums *stretch = stretch_of(state, step);
        if (stretch && usual->length_ns > 0) {
            const loss own = loss_of(state, step);
            strays_ns +=
                weight_of(stretch) *
                fabs(own.imbalance_ns - usual->imbalance_ns * own.length_ns / usual->length_ns);
        }
    }
    return strays_ns;
}

static void estimate_steps(estimator *state, bool extrapolates)
{
    loss usual;
    loss gaps;
    /* The lead explains an imbalance that comes and goes, but only blurs one that moves. */
    const double bearable_ns = compare_gaps(state, false, &usual, &gaps) +
                               MOST_BLUR * (double)state->recording->elapsed_ns;
    if (compare_gaps(state, true, &usual, &gaps) > bearable_ns) {
        compare_gaps(state, false, &usual, &gaps);
    }
    extrapolates &= usual.length_ns > 0;
    const double slope = extrapolates ? find_slope(state, usual) : 0;
    const double error_ns = extrapolates ? find_error(state, gaps, usual, slope)
                                         : fmax(gaps.lost_ns - gaps.imbalance_ns, 0);
    for (const step_sums *step = state->steps; step < state->steps + state->step_count; step++) {
        const loss gap = loss_of(state, step);
        if (step->has_gap && gap.length_ns > 0) {
            const double estimate_ns =
                extrapolates ? fmin(imbalance_in(gap, usual, slope), gap.lost_ns) : 0;
            state->tally->failed |=
                ft_array_push(&state->tally->gap_steps,
                              (ft_gap_step){(uint32_t)(step - state->steps), step->start_ns,
                                            FT_MAX(step->end_ns, step->start_ns),
                                            fmax(estimate_ns - gap.imbalance_ns, 0),
                                            error_ns * gap.length_ns / gaps.length_ns}) != 0;
        }
    }
}

void ft_estimate_gaps(ft_recording *recording, ft_tally *tally)
{
    if (recording->summarized_from_ns < 0) {
        return;
    }
    list_stretches(recording, tally);
    estimator state = {.recording = recording,
                       .tally = tally,
                       .step_count = recording->ranks[0].step_ends.count + 1,
                       .heaviest_rank = find_heaviest_rank(recording, tally)};
    state.steps = ft_recording_allocate(recording, state.step_count, sizeof *state.steps);
    state.stretches =
        ft_recording_allocate(recording, tally->stretches.count, sizeof *state.stretches);
    for (size_t index = 0; index < recording->lanes.count && !recording->failed; index++) {
        if (ft_is_timed(&recording->lanes.items[index])) {
            add_lane(&state, &recording->lanes.items[index]);
        }
    }
    if (state.stretches && !recording->failed) {
        sum_stretches(&state);
    }
    /* A run's start alone says nothing of the rest. */
    const bool extrapolates = recording->gaps.count > 0;
    if (state.stretches && !recording->failed && extrapolates) {
        weigh_stretches(&state);
    }
    if (state.stretches && !recording->failed) {
        estimate_steps(&state, extrapolates);
    }
    ft_spill_release(state.steps);
    ft_spill_release(state.stretches);
}
