#include "analyzer/whatif/work.h"

#include "analyzer/whatif/names.h"

/* Lengths get shares of their own if their samples differ by this many standard errors. */
static const double LEAST_DIFFERENCE = 2.5;
/* In a stretch, the shares of the gaps beside it count as so many samples. */
static const double WEIGHT_OF_GAPS = 4;

static const ft_work_parts UNCHANGED = {1, 0};

typedef struct {
    double count;
    double time_ns;
    ft_work_parts sums; /* these two are weighted by time */
    ft_work_parts squares;
} sample_sums;

static sample_sums sums_of(const ft_sampled_time *sample, const ft_work_parts *of_frames)
{
    const ft_work_parts own = of_frames[sample->frame];
    const double time_ns = sample->time_ns;
    return (sample_sums){sample->count,
                         time_ns,
                         {time_ns * own.kept, time_ns * own.evened},
                         {time_ns * own.kept * own.kept, time_ns * own.evened * own.evened}};
}

static sample_sums plus(sample_sums left, sample_sums right)
{
    return (sample_sums){
        left.count + right.count,
        left.time_ns + right.time_ns,
        {left.sums.kept + right.sums.kept, left.sums.evened + right.sums.evened},
        {left.squares.kept + right.squares.kept, left.squares.evened + right.squares.evened}};
}

static ft_work_parts mean_of(sample_sums own)
{
    return own.time_ns > 0
               ? (ft_work_parts){own.sums.kept / own.time_ns, own.sums.evened / own.time_ns}
               : UNCHANGED;
}

static bool differ(sample_sums left, sample_sums right)
{
    if (!(left.time_ns > 0 && right.time_ns > 0)) {
        return false;
    }
    const sample_sums both = plus(left, right);
    const ft_work_parts mean = mean_of(both);
    const double variance = (both.squares.kept + both.squares.evened) / both.time_ns -
                            mean.kept * mean.kept - mean.evened * mean.evened;
    const double distance = hypot(mean_of(left).kept - mean_of(right).kept,
                                  mean_of(left).evened - mean_of(right).evened);
    return distance >
           LEAST_DIFFERENCE * sqrt(fmax(variance, 1e-12) * (1 / left.count + 1 / right.count));
}

static int add_band(ft_changed_work *work, uint32_t last_class, sample_sums band)
{
    return ft_array_push(&work->bands,
                         (ft_length_band){last_class, (uint32_t)band.count, mean_of(band)});
}

/* For the samples of one rank in one group. */
static int add_bands(ft_changed_work *work, const ft_sampled_time *first,
                     const ft_sampled_time *end, const ft_work_parts *of_frames)
{
    int status = ft_id_map_put(&work->first_bands, ft_pair_key(first->rank, first->group),
                               work->bands.count);
    sample_sums band = {0};
    for (const ft_sampled_time *next = first; first < end; first = next) {
        sample_sums class = {0};
        for (; next < end && next->place == first->place; next++) {
            class = plus(class, sums_of(next, of_frames));
        }
        if (differ(band, class)) {
            status |= add_band(work, (first[-1].place + first->place) / 2, band);
            band = (sample_sums){0};
        }
        band = plus(band, class);
    }
    return status | add_band(work, FT_NONE, band);
}

/* For the samples of one rank. A period without any takes the shares of the whole run. */
static int share_periods(ft_changed_work *work, const ft_sampled_time *first,
                         const ft_sampled_time *end, const ft_work_parts *of_frames)
{
    const size_t periods = ft_period_count(work->program);
    sample_sums *gaps = calloc(periods, sizeof *gaps);
    if (!gaps) {
        return -1;
    }
    sample_sums all = {0};
    for (const ft_sampled_time *sample = first; sample < end; sample++) {
        all = plus(all, sums_of(sample, of_frames));
        if (sample->group == FT_NONE) {
            gaps[sample->place] = plus(gaps[sample->place], sums_of(sample, of_frames));
        }
    }
    for (size_t period = 0; period < periods; period++) {
        const sample_sums near =
            period % 2 == 1 ? gaps[period] : plus(gaps[period + 1], gaps[period - (period > 0)]);
        work->of_periods[first->rank * periods + period] = mean_of(near.time_ns > 0 ? near : all);
    }
    free(gaps);
    return 0;
}

static int share_samples(ft_changed_work *work, const ft_work_parts *of_frames)
{
    const ft_plain_program *program = work->program;
    if (program->gaps.count > 0) {
        const size_t count = program->run->ranks * ft_period_count(program);
        if (!(work->of_periods = calloc(count, sizeof *work->of_periods))) {
            return -1;
        }
        for (size_t index = 0; index < count; index++) {
            work->of_periods[index] = UNCHANGED;
        }
    }
    int status = 0;
    const ft_sampled_time *of_rank = program->samples.items;
    const ft_sampled_time *of_group = of_rank;
    for (size_t index = 0; index < program->samples.count && status == 0; index++) {
        const ft_sampled_time *own = &program->samples.items[index];
        const bool is_inside = of_frames[own->frame].kept != 1 || of_frames[own->frame].evened > 0;
        work->samples += own->count;
        work->samples_inside += is_inside ? own->count : 0;
        work->detailed_samples_inside += is_inside && own->group != FT_NONE ? own->count : 0;
        const bool ends_rank = index + 1 == program->samples.count || own[1].rank != own->rank;
        if (ends_rank || own[1].group != own->group) {
            status |= own->group == FT_NONE ? 0 : add_bands(work, of_group, own + 1, of_frames);
            of_group = own + 1;
        }
        if (ends_rank && work->of_periods) {
            status |= share_periods(work, of_rank, own + 1, of_frames);
            of_rank = own + 1;
        }
    }
    return status;
}

/* `inside` is the share of it that the change is about. Speed-ups inside each other multiply. */
static void apply(ft_work_parts *parts, const ft_work_change *change, double inside)
{
    if (change->balances) {
        parts->evened = fmin(parts->evened + inside * parts->kept, parts->kept);
    } else {
        const double factor = 1 - inside + inside / change->speedup;
        *parts = (ft_work_parts){parts->kept * factor, parts->evened * factor};
    }
}

static int add_change(ft_changed_work *work, const ft_work_change *change, ft_work_parts *of_frames,
                      ft_error *error)
{
    const ft_plain_program *program = work->program;
    ft_named_work named;
    const int status = ft_find_work(program, change->name, &named, error);
    work->balances |= change->balances;
    work->names_function |= named.has_frames != NULL;
    work->names_region |= named.of_groups != NULL;
    for (uint32_t frame = 0; named.has_frames && frame < program->stacks.frame_count; frame++) {
        apply(&of_frames[frame], change, named.has_frames[frame]);
    }
    for (uint32_t group = 0; !named.has_frames && group < program->run->groups + !named.of_groups;
         group++) {
        apply(&work->of_groups[group], change, named.of_groups ? named.of_groups[group] : 1);
    }
    ft_named_work_free(&named);
    return status;
}

static ft_work_parts *list_unchanged(uint32_t last)
{
    ft_work_parts *all = calloc((size_t)last + 1, sizeof *all);
    for (size_t index = 0; all && index <= last; index++) {
        all[index] = UNCHANGED;
    }
    return all;
}

int ft_changed_work_prepare(ft_changed_work *work, const ft_plain_program *program,
                            const ft_question *question, ft_error *error)
{
    *work =
        (ft_changed_work){.program = program, .of_groups = list_unchanged(program->run->groups)};
    ft_work_parts *of_frames = list_unchanged(program->stacks.frame_count);
    if (!work->of_groups || !of_frames) {
        free(of_frames);
        return ft_fail_memory(error);
    }
    int status = 0;
    for (size_t index = 0; status == 0 && index < question->change_count; index++) {
        status = add_change(work, &question->changes[index], of_frames, error);
    }
    if (status == 0 && work->names_function && share_samples(work, of_frames) != 0) {
        status = ft_fail_memory(error);
    }
    free(of_frames);
    return status;
}

void ft_changed_work_free(ft_changed_work *work)
{
    free(work->of_groups);
    free(work->of_periods);
    ft_array_free(&work->bands);
    ft_id_map_free(&work->first_bands);
}

static ft_work_parts shares_by_function(const ft_changed_work *work, uint32_t rank, uint32_t period,
                                        const ft_streamed_call *call)
{
    const ft_work_parts near =
        work->of_periods ? work->of_periods[rank * ft_period_count(work->program) + period]
                         : UNCHANGED;
    const uint64_t *first = ft_id_map_find(&work->first_bands, ft_pair_key(rank, call->group));
    if (!first) {
        return near;
    }
    const ft_length_band *band = &work->bands.items[*first];
    for (const uint32_t class = ft_length_class(call->useful_ns); band->last_class < class;) {
        band++;
    }
    const double weight = work->of_periods ? WEIGHT_OF_GAPS / (WEIGHT_OF_GAPS + band->samples) : 0;
    return (ft_work_parts){band->shares.kept + weight * (near.kept - band->shares.kept),
                           band->shares.evened + weight * (near.evened - band->shares.evened)};
}

ft_work_parts ft_parts_of(const ft_changed_work *work, uint32_t rank, uint32_t period,
                          const ft_streamed_call *call)
{
    const double useful_ns = (double)call->useful_ns;
    const uint32_t groups = work->program->run->groups;
    if (call->group >= groups && !(call->flags & FT_CALL_IS_GAP)) {
        return (ft_work_parts){useful_ns, 0};
    }
    const ft_work_parts outer = work->of_groups[FT_MIN(call->group, groups)];
    const ft_work_parts inner =
        work->names_function ? shares_by_function(work, rank, period, call) : UNCHANGED;
    return (ft_work_parts){
        useful_ns * outer.kept * inner.kept,
        useful_ns * (outer.evened * inner.kept + (outer.kept - outer.evened) * inner.evened)};
}
