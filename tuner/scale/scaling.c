#include "tuner/scale/scaling.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/statistics.h"
#include "common/units.h"

/* How much two runs of one job are taken to differ, unless the recordings show more. */
static const double RUN_NOISE = 0.02;
/* The least doubt about a part, as a share of itself and of its run. */
static const double PART_DOUBT = 0.005;
static const double RUN_DOUBT = 0.001;
static const double WORST_MISFIT = 0.15;
/* An interval whose ends are this far apart says nothing. */
static const double WIDEST_RATIO = 5;
/* Halfway from the steepest term, p^2, to the next power. */
static const double STEEPEST_EXPONENT = 2.5;

typedef ft_growth_point series[FT_MOST_RUNS];

static ft_growth_point point_of(const ft_summary *run, double time_s)
{
    return (ft_growth_point){(double)run->rank_count, fmax(time_s, 0),
                             PART_DOUBT * fmax(time_s, 0) + RUN_DOUBT * run->elapsed_s};
}

static const ft_summary *largest_run(const ft_scaling *scaling)
{
    return &scaling->runs.items[scaling->runs.count - 1];
}

static const ft_summary_group *find_group(const ft_summary *run, const ft_summary_group *like)
{
    for (const ft_summary_group *group = run->groups; group < run->groups + run->group_count;
         group++) {
        if (strcmp(group->name, like->name) == 0 && strcmp(group->location, like->location) == 0) {
            return group;
        }
    }
    return NULL;
}

/* A group that one run lacks is cut up otherwise there, so it has no trend of its own. */
static bool follow_group(const ft_scaling *scaling, const ft_summary_group *like, series points)
{
    for (size_t index = 0; index < scaling->runs.count; index++) {
        const ft_summary *run = &scaling->runs.items[index];
        const ft_summary_group *group = find_group(run, like);
        if (!group) {
            return false;
        }
        points[index] =
            point_of(run, group->self_s / (double)run->rank_count / run->ranks[0].width);
    }
    return true;
}

static double communication_s(const ft_summary *run)
{
    return run->elapsed_s - ft_useful_s(run) / (double)run->rank_count -
           fmax(run->recoverable_s, 0);
}

static void take_apart(ft_scaling *scaling, series *parts)
{
    const ft_summary *largest = largest_run(scaling);
    size_t groups = 0;
    for (size_t index = 0; index < largest->group_count && groups < FT_MOST_FITTED_GROUPS;
         index++) {
        const ft_summary_group *group = &largest->groups[index];
        if (group->self_s > 0.01 * ft_useful_s(largest) &&
            follow_group(scaling, group, parts[groups])) {
            scaling->parts[groups++] =
                (ft_scaling_part){.name = group->name, .location = group->location};
        }
    }
    for (size_t index = 0; index < scaling->runs.count; index++) {
        const ft_summary *run = &scaling->runs.items[index];
        double other_s = ft_useful_s(run) / (double)run->rank_count;
        for (size_t group = 0; group < groups; group++) {
            other_s -= parts[group][index].time_s;
        }
        parts[groups][index] = point_of(run, other_s);
        parts[groups + 1][index] = point_of(run, run->recoverable_s);
        parts[groups + 2][index] = point_of(run, communication_s(run));
    }
    static const char *const REST[] = {"other work", "imbalance", "communication"};
    scaling->part_count = groups;
    for (size_t index = 0; index < FT_COUNT_OF(REST); index++) {
        scaling->parts[scaling->part_count++] =
            (ft_scaling_part){.name = REST[index], .location = ""};
    }
}

/* A tenth or more of the largest run. */
static bool is_large(const ft_scaling *scaling, const series points)
{
    return 10 * points[scaling->runs.count - 1].time_s >= largest_run(scaling)->elapsed_s;
}

static double most_in(const ft_summary *run, const char *name)
{
    double most_s = 0;
    for (const ft_summary_function *function = run->functions;
         function < run->functions + run->function_count; function++) {
        for (size_t index = 0; index < function->share_count && strcmp(function->name, name) == 0;
             index++) {
            most_s = fmax(most_s, function->shares[index].self_s);
        }
    }
    return most_s;
}

/* Whether the largest run's waiting is for code that still shrinks on its heaviest rank. Such an
 * imbalance is what remains of an uneven division: it comes in leaps, but follows no steep law. */
static bool is_remainder(const ft_scaling *scaling)
{
    const ft_summary *last = largest_run(scaling);
    const ft_summary *before = last;
    while (before->rank_count == last->rank_count) {
        before--;
    }
    for (const ft_summary_function *function = last->functions;
         last->culprit_count > 0 && function < last->functions + last->function_count; function++) {
        if (function->id == last->culprits[0].function) {
            return most_in(last, function->name) < most_in(before, function->name) &&
                   last->elapsed_s < before->elapsed_s;
        }
    }
    return false;
}

/* The noise in a small part often looks like p^2, which would swamp a prediction. */
static ft_growth_term terms_for(const ft_scaling *scaling, const series points)
{
    return is_large(scaling, points) ? FT_GROWTH_TERMS : FT_TERM_SQUARE;
}

/* Without p^2. */
static ft_growth_law likeliest_law(const ft_scaling *scaling, const series points)
{
    ft_growth_fit fit;
    ft_growth_fit_points(&fit, points, scaling->runs.count, FT_TERM_SQUARE);
    return fit.laws[fit.best];
}

static double quantile_at(const ft_growth_law *draws, double ranks, double fraction)
{
    double times_s[FT_SCALING_DRAWS];
    for (size_t draw = 0; draw < FT_SCALING_DRAWS; draw++) {
        times_s[draw] = ft_growth_at(&draws[draw], ranks);
    }
    return ft_quantile(times_s, FT_SCALING_DRAWS, fraction);
}

/* Whether a large part leaps between the last two rank counts, as no law does. */
static bool outgrows_laws(const ft_scaling *scaling, const series points)
{
    const ft_growth_point *last = &points[scaling->runs.count - 1];
    const ft_growth_point *before = last;
    while (before->ranks == last->ranks) {
        before--;
    }
    return is_large(scaling, points) &&
           last->time_s > (before->time_s + before->doubt_s) *
                              pow(last->ranks / before->ranks, STEEPEST_EXPONENT);
}

static void draw_laws(ft_scaling *scaling, series *parts, ft_random *random,
                      const ft_warnings *warnings)
{
    for (size_t part = 0; part < scaling->part_count; part++) {
        /* Communication, the last part, leaps by mere noise on a busy machine. */
        const bool leaps = part + 1 < scaling->part_count && outgrows_laws(scaling, parts[part]);
        const bool is_excused = leaps && part + 2 == scaling->part_count && is_remainder(scaling);
        if (is_excused) {
            ft_warn(warnings,
                    "the imbalance leaps on %zu ranks, and is taken for the remainder of an uneven "
                    "division; if it is work that grows, more ranks take far longer than predicted",
                    largest_run(scaling)->rank_count);
        }
        scaling->outgrows_laws |= leaps && !is_excused;
        ft_growth_fit fit;
        ft_growth_fit_points(&fit, parts[part], scaling->runs.count,
                             is_excused ? FT_TERM_SQUARE : terms_for(scaling, parts[part]));
        scaling->parts[part].law = fit.laws[fit.best];
        for (size_t draw = 0; draw < FT_SCALING_DRAWS; draw++) {
            ft_growth_add(&scaling->draws[draw], ft_growth_draw(&fit, random));
        }
    }
}

static void draw_noisy_laws(ft_scaling *scaling, series *parts, ft_random *random)
{
    const double noise = fmax(RUN_NOISE, scaling->misfit);
    for (size_t draw = 0; draw < FT_SCALING_DRAWS; draw++) {
        double factors[FT_MOST_RUNS];
        for (size_t run = 0; run < scaling->runs.count; run++) {
            factors[run] = 1 + noise * sqrt(3) * (2 * ft_random_unit(random) - 1);
        }
        for (size_t part = 0; part < scaling->part_count; part++) {
            series points;
            for (size_t run = 0; run < scaling->runs.count; run++) {
                points[run] = parts[part][run];
                points[run].time_s *= factors[run];
                points[run].doubt_s *= noise / PART_DOUBT;
            }
            ft_growth_fit fit;
            ft_growth_fit_points(&fit, points, scaling->runs.count,
                                 terms_for(scaling, parts[part]));
            ft_growth_add(&scaling->noisy_draws[draw], ft_growth_draw(&fit, random));
        }
    }
}

static int check_fit(ft_scaling *scaling, ft_error *error)
{
    const ft_summary *worst = scaling->runs.items;
    for (const ft_summary *run = worst; run <= largest_run(scaling); run++) {
        const double misfit =
            fabs(quantile_at(scaling->draws, (double)run->rank_count, 0.5) / run->elapsed_s - 1);
        worst = misfit > scaling->misfit ? run : worst;
        scaling->misfit = fmax(scaling->misfit, misfit);
    }
    return scaling->misfit <= WORST_MISFIT
               ? 0
               : ft_fail(error,
                         "the times follow no smooth trend: %s is %s off the closest; check that "
                         "the runs are of one problem, and record on %zu ranks again",
                         worst->path, ft_format_percent(scaling->misfit).text, worst->rank_count);
}

static void fit_traffic(ft_scaling *scaling)
{
    series points;
    for (size_t index = 0; index < scaling->runs.count; index++) {
        const ft_summary *run = &scaling->runs.items[index];
        double bytes = 0;
        for (size_t pair = 0; pair < run->traffic_count; pair++) {
            bytes += run->traffic[pair].from == run->traffic[pair].to
                         ? 0
                         : (double)run->traffic[pair].bytes / (double)run->rank_count;
        }
        /* One rank sends nothing, which says nothing of more. */
        points[index] = (ft_growth_point){(double)run->rank_count, bytes,
                                          run->rank_count == 1 ? 1e30 : PART_DOUBT * bytes + 1};
    }
    scaling->sent_bytes = likeliest_law(scaling, points);
}

/* Weak if a rank's work hardly falls as there are more. */
static ft_scaling_kind find_kind(const ft_scaling *scaling)
{
    const ft_summary *least = scaling->runs.items;
    const ft_summary *most = largest_run(scaling);
    const double exponent = log(ft_useful_s(most) / ft_useful_s(least)) /
                            log((double)most->rank_count / (double)least->rank_count);
    return exponent > 0.85 ? FT_SCALING_WEAK : FT_SCALING_STRONG;
}

ft_scaling *ft_scaling_fit(const char *const *paths, size_t count, ft_scaling_kind kind,
                           const ft_warnings *warnings, ft_error *error)
{
    ft_scaling *scaling = calloc(1, sizeof *scaling);
    if (!scaling) {
        ft_fail_memory(error);
        return NULL;
    }
    series parts[FT_MOST_SCALING_PARTS] = {0};
    ft_random random = {1};
    int status = ft_scaling_runs_read(&scaling->runs, paths, count, warnings, error);
    if (status == 0) {
        scaling->kind = kind == FT_SCALING_UNKNOWN ? find_kind(scaling) : kind;
        take_apart(scaling, parts);
        draw_laws(scaling, parts, &random, warnings);
        status = check_fit(scaling, error);
    }
    if (status != 0) {
        ft_scaling_free(scaling);
        return NULL;
    }
    draw_noisy_laws(scaling, parts, &random);
    fit_traffic(scaling);
    return scaling;
}

void ft_scaling_free(ft_scaling *scaling)
{
    if (scaling) {
        ft_scaling_runs_free(&scaling->runs);
        free(scaling);
    }
}

/* What a time on the smallest run would become on that many ranks, if it scaled perfectly. */
static double perfect_s(const ft_scaling *scaling, int ranks, double first_s)
{
    return scaling->kind == FT_SCALING_WEAK
               ? first_s
               : first_s * (double)scaling->runs.items[0].rank_count / ranks;
}

double ft_scaling_efficiency(const ft_scaling *scaling, int ranks, double elapsed_s)
{
    return perfect_s(scaling, ranks, scaling->runs.items[0].elapsed_s) / elapsed_s;
}

ft_scaling_forecast ft_scaling_predict(const ft_scaling *scaling, int ranks)
{
    const double elapsed_s = quantile_at(scaling->draws, ranks, 0.5);
    const double margin = 1 + 2 * fmax(RUN_NOISE, scaling->misfit);
    const double low_s = fmin(quantile_at(scaling->noisy_draws, ranks, 0.05), elapsed_s / margin);
    const double high_s = fmax(quantile_at(scaling->noisy_draws, ranks, 0.95), elapsed_s * margin);
    const bool is_too_far = (size_t)ranks > FT_FARTHEST_FACTOR * largest_run(scaling)->rank_count ||
                            FT_FARTHEST_FACTOR * (size_t)ranks < scaling->runs.items[0].rank_count;
    const char *refusal = NULL;
    if (is_too_far) {
        refusal = "it is more than a factor of 32 from any recording";
    } else if (scaling->outgrows_laws && (size_t)ranks > largest_run(scaling)->rank_count) {
        refusal = "a part of the time grows faster than the square of the ranks";
    } else if (!(high_s < WIDEST_RATIO * low_s)) {
        refusal = "the trends that fit the recordings lie a factor of 5 apart there";
    }
    if (refusal) {
        return (ft_scaling_forecast){ranks, NAN, NAN, NAN, NAN, refusal};
    }
    return (ft_scaling_forecast){
        ranks, elapsed_s, low_s, high_s, ft_scaling_efficiency(scaling, ranks, elapsed_s), NULL};
}

int ft_scaling_recommend(const ft_scaling *scaling, const ft_scaling_forecast *forecasts,
                         size_t count)
{
    int best = (int)scaling->runs.items[0].rank_count;
    for (size_t index = 0; index < scaling->runs.count; index++) {
        const ft_summary *run = &scaling->runs.items[index];
        if (ft_scaling_efficiency(scaling, (int)run->rank_count, run->elapsed_s) >=
            FT_GOOD_EFFICIENCY) {
            best = (int)run->rank_count;
        }
    }
    for (size_t index = 0; index < count; index++) {
        if (forecasts[index].efficiency >= FT_GOOD_EFFICIENCY) {
            best = FT_MAX(best, forecasts[index].ranks);
        }
    }
    return best;
}

static double most_in_function(const ft_summary *run, const char *name)
{
    double most_s = 0;
    for (const ft_summary_function *function = run->functions;
         function < run->functions + run->function_count; function++) {
        for (size_t share = 0; strcmp(function->name, name) == 0 && share < function->share_count;
             share++) {
            most_s = fmax(most_s, function->shares[share].total_s);
        }
    }
    return most_s;
}

static double most_in_group(const ft_summary *run, const ft_summary_group *like)
{
    const ft_summary_group *group = find_group(run, like);
    double most_s = 0;
    for (size_t share = 0; group && share < group->share_count; share++) {
        most_s = fmax(most_s, group->shares[share].self_s);
    }
    return most_s;
}

/* The largest run's function or group at that index. */
static ft_scaling_part fit_suspect(const ft_scaling *scaling, bool is_function, size_t suspect)
{
    const ft_summary *largest = largest_run(scaling);
    series points;
    for (size_t index = 0; index < scaling->runs.count; index++) {
        const ft_summary *run = &scaling->runs.items[index];
        points[index] =
            point_of(run, is_function ? most_in_function(run, largest->functions[suspect].name)
                                      : most_in_group(run, &largest->groups[suspect]));
        points[index].doubt_s *= is_function ? 3 : 1; /* samples are less exact than clocks */
    }
    return (ft_scaling_part){
        is_function ? largest->functions[suspect].name : largest->groups[suspect].name,
        is_function ? largest->functions[suspect].location : largest->groups[suspect].location,
        likeliest_law(scaling, points)};
}

static double loss_s(const ft_scaling *scaling, const ft_scaling_part *part, int ranks)
{
    return ft_growth_at(&part->law, ranks) -
           perfect_s(scaling, ranks,
                     ft_growth_at(&part->law, (double)scaling->runs.items[0].rank_count));
}

/* `main` loses all that its callees do. So a loss counts less, the more work that scales lies
 * beside it in the largest run. */
static double guilt_s(const ft_scaling *scaling, const ft_scaling_part *part, int ranks)
{
    const int largest = (int)largest_run(scaling)->rank_count;
    const double purity =
        fmax(loss_s(scaling, part, largest) / ft_growth_at(&part->law, largest), 0);
    return loss_s(scaling, part, ranks) * purity * purity;
}

/* How much longer a function takes on its heaviest rank than on the mean one. */
static double excess_s(const ft_summary *run, const ft_summary_function *function)
{
    return most_in_function(run, function->name) - function->total_s / (double)run->rank_count;
}

/* Samples of a short function can be too few to show a trend, where its caller's show one. If
 * imbalance is what loses most, the narrowest function that holds most of it in the largest run
 * takes its share of that law, which comes from clocks. */
static ft_scaling_part narrow_down(const ft_scaling *scaling, ft_scaling_part found, int ranks)
{
    const ft_summary *run = largest_run(scaling);
    const ft_scaling_part *imbalance = &scaling->parts[scaling->part_count - 2];
    for (size_t part = 0; part < scaling->part_count; part++) {
        if (loss_s(scaling, &scaling->parts[part], ranks) > loss_s(scaling, imbalance, ranks)) {
            return found;
        }
    }
    const ft_summary_function *narrowest = NULL;
    for (const ft_summary_function *function = run->functions;
         function < run->functions + run->function_count; function++) {
        if (!run->stacks.functions[function->id].is_system &&
            2 * excess_s(run, function) > run->recoverable_s &&
            (!narrowest || function->total_s < 0.95 * narrowest->total_s)) {
            narrowest = function;
        }
    }
    if (!narrowest || !(run->recoverable_s > 0) ||
        (strcmp(narrowest->name, found.name) == 0 &&
         fabs(log2(loss_s(scaling, &found, ranks) / loss_s(scaling, imbalance, ranks))) < 1)) {
        return found;
    }
    found = (ft_scaling_part){narrowest->name, narrowest->location, imbalance->law};
    for (size_t term = 0; term < FT_GROWTH_TERMS; term++) {
        found.law.factors_s[term] *= fmin(excess_s(run, narrowest) / run->recoverable_s, 1);
    }
    return found;
}

ft_scaling_part ft_scaling_limiter(const ft_scaling *scaling, int ranks)
{
    bool has_samples = true;
    for (size_t index = 0; index < scaling->runs.count; index++) {
        const ft_summary *run = &scaling->runs.items[index];
        double sampled_s = 0;
        for (size_t function = 0; function < run->function_count; function++) {
            sampled_s += run->functions[function].self_s;
        }
        has_samples &= 2 * sampled_s > ft_useful_s(run);
    }
    const size_t suspects =
        has_samples ? largest_run(scaling)->function_count : largest_run(scaling)->group_count;
    const ft_summary *largest = largest_run(scaling);
    ft_scaling_part worst = scaling->parts[scaling->part_count - 1];
    for (size_t index = 0; index < suspects; index++) {
        const double time_s =
            has_samples ? largest->functions[index].total_s : largest->groups[index].self_s;
        if (time_s > 0.002 * ft_useful_s(largest) &&
            !(has_samples && largest->stacks.functions[largest->functions[index].id].is_system)) {
            const ft_scaling_part suspect = fit_suspect(scaling, has_samples, index);
            /* The callee comes before a caller that adds nothing to it. */
            worst = guilt_s(scaling, &suspect, ranks) > 1.05 * guilt_s(scaling, &worst, ranks)
                        ? suspect
                        : worst;
        }
    }
    worst = has_samples ? narrow_down(scaling, worst, ranks) : worst;
    return 20 * loss_s(scaling, &worst, ranks) > quantile_at(scaling->draws, ranks, 0.5)
               ? worst
               : (ft_scaling_part){0};
}
