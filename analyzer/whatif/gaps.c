#include "analyzer/whatif/gaps.h"

typedef struct {
    double length_ns;
    double load_change_ns; /* of the heaviest thread */
    double rest_ns;        /* of a stretch's change */
    double lead_ns;        /* of the heaviest thread over the mean, before the change and after */
    double new_lead_ns;
} period_change;

static bool takes_part(const ft_plain_program *program, size_t index, const ft_period_sums *own)
{
    const ft_program_thread *thread = &program->threads.items[index];
    return !program->is_master[thread->rank] && !thread->only_listens &&
           (thread->thread == 0 || own->parts.evened > 0);
}

static period_change change_in(const ft_changed_work *work, const ft_period_sums *sums,
                               size_t period)
{
    const ft_plain_program *program = work->program;
    const size_t periods = ft_period_count(program);
    period_change change = {0};
    double evened_ns = 0;
    double sharers = 0;
    for (size_t index = 0; index < program->threads.count; index++) {
        const ft_period_sums *own = &sums[index * periods + period];
        if (program->threads.items[index].thread == 0) {
            change.length_ns += own->length_ns / program->run->ranks;
            change.rest_ns += own->drift_ns / program->run->ranks;
        }
        if (takes_part(program, index, own)) {
            evened_ns += own->parts.evened;
            sharers++;
        }
    }
    double before_ns = 0;
    double after_ns = 0;
    /* Nothing tells where a gap's regions were. */
    for (size_t index = 0; index < program->threads.count && !work->names_region; index++) {
        const ft_period_sums *own = &sums[index * periods + period];
        const bool shares = takes_part(program, index, own);
        const double new_ns = own->parts.kept - own->parts.evened +
                              (period % 2 == 1 && shares ? evened_ns / sharers : own->evened_ns);
        before_ns = fmax(before_ns, own->useful_ns);
        after_ns = fmax(after_ns, new_ns);
        change.lead_ns -= shares ? own->useful_ns / sharers : 0;
        change.new_lead_ns -= shares ? new_ns / sharers : 0;
    }
    change.lead_ns += before_ns;
    change.new_lead_ns += after_ns;
    change.load_change_ns = after_ns - before_ns;
    change.rest_ns -= change.load_change_ns;
    return change;
}

/* Two standard errors, of the rest that is carried over to `gaps_ns`. */
static double doubt_in_rest_ns(const period_change *all, size_t periods, period_change stretches,
                               double gaps_ns)
{
    const double rate = stretches.rest_ns / fmax(stretches.length_ns, 1);
    double squares_ns2 = 0;
    double count = 0;
    for (size_t period = 0; period < periods; period += 2) {
        squares_ns2 += pow(all[period].rest_ns - rate * all[period].length_ns, 2);
        count += all[period].length_ns > 0;
    }
    return gaps_ns * (count < 3
                          ? fabs(rate)
                          : 2 * sqrt(squares_ns2 * count / (count - 1)) / stretches.length_ns);
}

/* The same for a function's share of the samples. Only those in the stretches can tell whether an
 * imbalance that moves lies in it. */
static double doubt_in_samples_ns(const ft_changed_work *work, double change_ns)
{
    if (!work->names_function) {
        return 0;
    }
    const double inside = fmax(work->samples_inside, 1);
    return hypot(2 * change_ns * sqrt((1 - inside / (work->samples + 1)) / inside),
                 work->program->hidden_ns / sqrt(1 + work->detailed_samples_inside));
}

int ft_estimate_whole_run(const ft_changed_work *work, const ft_period_sums *sums,
                          ft_answered_time *estimate)
{
    const size_t periods = ft_period_count(work->program);
    period_change *all = calloc(periods + 1, sizeof *all);
    if (!all) {
        return -1;
    }
    period_change stretches = {0};
    double change_ns = 0;
    for (size_t period = 0; period < periods; period++) {
        all[period] = change_in(work, sums, period);
        change_ns += all[period].load_change_ns;
        if (period % 2 == 0) {
            stretches.length_ns += all[period].length_ns;
            stretches.rest_ns += all[period].rest_ns;
            stretches.lead_ns += all[period].lead_ns;
            stretches.new_lead_ns += all[period].new_lead_ns;
        }
    }
    change_ns += stretches.rest_ns;
    double gaps_ns = 0;
    double slow_ns = 0;
    for (const period_change *gap = all + 1; gap < all + periods; gap += 2) {
        const double near_ns = gap[-1].length_ns + gap[1].length_ns;
        const double rate = near_ns > 0 ? (gap[-1].rest_ns + gap[1].rest_ns) / near_ns
                                        : stretches.rest_ns / fmax(stretches.length_ns, 1);
        change_ns += fmax(rate * gap->length_ns, -gap->length_ns - gap->load_change_ns);
        gaps_ns += gap->length_ns;
        slow_ns +=
            (gap[-1].lead_ns + gap[1].lead_ns) / fmax(near_ns, 1) * gap->length_ns - gap->lead_ns;
    }
    /* An imbalance that moves slowly looks steady in a stretch, and even over a gap. It shrinks as
     * the stretches' leads do; a lead that the change itself brings is steady. */
    if (stretches.lead_ns > 0) {
        change_ns += fmax(fmin(slow_ns, work->program->hidden_ns), 0) *
                     (fmin(stretches.new_lead_ns / stretches.lead_ns, 1) - 1);
    }
    estimate->elapsed_s = fmax((double)work->program->run->elapsed_ns + change_ns, 0) / 1e9;
    estimate->doubt_s = hypot(doubt_in_rest_ns(all, periods, stretches, gaps_ns),
                              doubt_in_samples_ns(work, change_ns)) /
                        1e9;
    free(all);
    return 0;
}
