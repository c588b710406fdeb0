#include "tuner/scale/print.h"

#include <math.h>

#include "common/json/values.h"
#include "common/text_table.h"
#include "common/units.h"
#include "common/utf8.h"

enum {
    COMPUTATION,
    LOAD_BALANCE,
    SERIALIZATION,
    TRANSFER,
    COMMUNICATION,
    FACTORS,
    LAW_BYTES = 128
};

static const char *const FACTOR_KEYS[FACTORS] = {"computation", "load_balance", "serialization",
                                                 "transfer", "communication"};
static const char *const DECAYS[FACTORS] = {"computation: the work in all grows with the ranks",
                                            "load balance",
                                            "serialization: ranks wait for each other in turn",
                                            "transfer: moving the data", "communication"};

/* Computation, load balance and communication multiply to a run's efficiency; serialization and
 * transfer to its communication. */
static double factor_of(const ft_scaling *scaling, const ft_summary *run, int factor)
{
    const ft_summary *first = scaling->runs.items;
    const double factors[FACTORS] = {
        ft_scaling_efficiency(scaling, (int)run->rank_count, run->elapsed_s) *
            first->efficiency.parallel / run->efficiency.parallel,
        run->efficiency.load_balance, run->serialization_efficiency, run->transfer_efficiency,
        run->efficiency.communication};
    return factors[factor];
}

/* FACTORS if none falls by a twentieth. */
static int decaying_factor(const ft_scaling *scaling)
{
    const ft_summary *last = &scaling->runs.items[scaling->runs.count - 1];
    int worst = FACTORS;
    double least = 0.95;
    for (int factor = 0; factor < (isnan(last->transfer_efficiency) ? FACTORS : COMMUNICATION);
         factor++) {
        const double kept = factor_of(scaling, last, factor) /
                            fmin(factor_of(scaling, scaling->runs.items, factor), 1);
        worst = kept < least ? factor : worst;
        least = fmin(least, kept);
    }
    return worst;
}

static int farthest_ranks(const ft_scaling_forecast *forecasts, size_t count)
{
    int ranks = 0;
    for (size_t index = 0; index < count; index++) {
        ranks = forecasts[index].refusal ? ranks : FT_MAX(ranks, forecasts[index].ranks);
    }
    return ranks;
}

static double core_hours(const ft_scaling *scaling, int ranks, double elapsed_s)
{
    const ft_summary_rank *rank = scaling->runs.items[0].ranks;
    return elapsed_s / 3600 * ranks * FT_MAX(rank->width, rank->team);
}

static ft_formatted format_hours(double hours)
{
    ft_formatted result;
    snprintf(result.text, sizeof result.text, hours < 100 ? "%.3g" : "%.0f", hours);
    return result;
}

static void print_verdict(FILE *stream, const ft_scaling *scaling,
                          const ft_scaling_forecast *forecasts, size_t count)
{
    const int advised = ft_scaling_recommend(scaling, forecasts, count);
    fprintf(stream,
            "Recommended: %d rank%s, the most of these that keep an efficiency of %.0f%%.\n",
            advised, advised == 1 ? "" : "s", 100 * FT_GOOD_EFFICIENCY);
    fputs(scaling->kind == FT_SCALING_WEAK
              ? "This is weak scaling: each rank keeps its work. If the problem was the same in "
                "all runs, say --scaling strong.\n"
              : "This is strong scaling: the ranks divide one problem.\n",
          stream);
    const int factor = decaying_factor(scaling);
    if (factor < FACTORS) {
        fprintf(stream, "The factor that decays most is %s.\n", DECAYS[factor]);
    }
    const int ranks = farthest_ranks(forecasts, count);
    const ft_scaling_part limiter = ft_scaling_limiter(scaling, ranks);
    if (limiter.name) {
        char name[512];
        char law[LAW_BYTES];
        fprintf(stream, "What will stop the scaling is %s: about %s on %d ranks (%s).\n",
                ft_text_sanitize(name, sizeof name, limiter.name),
                ft_format_duration(ft_growth_at(&limiter.law, ranks)).text, ranks,
                ft_growth_describe(&limiter.law, ranks, law, sizeof law));
    }
    fprintf(stream, "A run on %d ranks would narrow the intervals most.\n",
            ft_most_helpful_ranks(&scaling->runs));
}

static void print_measured(FILE *stream, const ft_scaling *scaling)
{
    fputs("\nMeasured\n", stream);
    ft_text_table table =
        ft_text_table_start("Ranks|Time|Efficiency|Computation|Balance|Communication|<Profile");
    for (const ft_summary *run = scaling->runs.items;
         run < scaling->runs.items + scaling->runs.count; run++) {
        FT_TEXT_ROW(
            &table, ft_format_count(run->rank_count).text, ft_format_duration(run->elapsed_s).text,
            ft_format_percent(ft_scaling_efficiency(scaling, (int)run->rank_count, run->elapsed_s))
                .text,
            ft_format_percent(factor_of(scaling, run, COMPUTATION)).text,
            ft_format_percent(factor_of(scaling, run, LOAD_BALANCE)).text,
            ft_format_percent(factor_of(scaling, run, COMMUNICATION)).text, run->path);
    }
    ft_text_table_print(&table, stream);
}

static void print_forecasts(FILE *stream, const ft_scaling *scaling,
                            const ft_scaling_forecast *forecasts, size_t count)
{
    fputs("\nPredicted\n", stream);
    ft_text_table table = ft_text_table_start("Ranks|Time|From|To|Efficiency|Core-hours");
    for (const ft_scaling_forecast *row = forecasts; row < forecasts + count; row++) {
        FT_TEXT_ROW(&table, ft_format_count((uint64_t)row->ranks).text,
                    ft_format_duration(row->elapsed_s).text, ft_format_duration(row->low_s).text,
                    ft_format_duration(row->high_s).text, ft_format_percent(row->efficiency).text,
                    row->refusal
                        ? "n/a"
                        : format_hours(core_hours(scaling, row->ranks, row->elapsed_s)).text,
                    row->refusal);
    }
    ft_text_table_print(&table, stream);
}

static void print_parts(FILE *stream, const ft_scaling *scaling, int ranks)
{
    fprintf(stream, "\nThe likeliest law of each part, and its time on the mean of %d ranks\n",
            ranks);
    ft_text_table table = ft_text_table_start("Time|<On p ranks|<Part");
    for (const ft_scaling_part *part = scaling->parts; part < scaling->parts + scaling->part_count;
         part++) {
        char law[LAW_BYTES];
        if (ft_growth_at(&part->law, ranks) > 0) {
            FT_TEXT_ROW(&table, ft_format_duration(ft_growth_at(&part->law, ranks)).text,
                        ft_growth_describe(&part->law, ranks, law, sizeof law), part->name,
                        part->location);
        }
    }
    ft_text_table_print(&table, stream);
}

void ft_scaling_print(FILE *stream, const ft_scaling *scaling, const ft_scaling_forecast *forecasts,
                      size_t count)
{
    print_verdict(stream, scaling, forecasts, count);
    print_measured(stream, scaling);
    print_forecasts(stream, scaling, forecasts, count);
    print_parts(stream, scaling, farthest_ranks(forecasts, count));
}

static json_object *measured_json(const ft_scaling *scaling)
{
    json_object *rows = ft_json_array();
    for (const ft_summary *run = scaling->runs.items;
         run < scaling->runs.items + scaling->runs.count; run++) {
        json_object *row = FT_JSON_OBJECT(
            {"path", ft_json_text(run->path)}, {"ranks", ft_json_count(run->rank_count)},
            {"elapsed_s", ft_json_number(run->elapsed_s)},
            {"coverage", ft_json_number(run->coverage)},
            {"efficiency",
             ft_json_number(ft_scaling_efficiency(scaling, (int)run->rank_count, run->elapsed_s))});
        for (int factor = 0; factor < FACTORS; factor++) {
            ft_json_set(row, FACTOR_KEYS[factor], ft_json_number(factor_of(scaling, run, factor)));
        }
        ft_json_append(rows, row);
    }
    return rows;
}

static json_object *part_json(const ft_scaling_part *part, int ranks)
{
    char law[LAW_BYTES];
    return FT_JSON_OBJECT(
        {"name", ft_json_text(part->name)}, {"location", ft_json_text(part->location)},
        {"law", ft_json_text(ft_growth_describe(&part->law, ranks, law, sizeof law))},
        {"ranks", ft_json_integer(ranks)},
        {"time_s", ft_json_number(ft_growth_at(&part->law, ranks))});
}

json_object *ft_scaling_json(const ft_scaling *scaling, const ft_scaling_forecast *forecasts,
                             size_t count)
{
    json_object *rows = ft_json_array();
    for (const ft_scaling_forecast *row = forecasts; row < forecasts + count; row++) {
        ft_json_append(
            rows,
            FT_JSON_OBJECT(
                {"ranks", ft_json_integer(row->ranks)},
                {"elapsed_s", ft_json_number(row->elapsed_s)},
                {"low_s", ft_json_number(row->low_s)}, {"high_s", ft_json_number(row->high_s)},
                {"efficiency", ft_json_number(row->efficiency)},
                {"core_hours", ft_json_number(core_hours(scaling, row->ranks, row->elapsed_s))},
                {"refusal", row->refusal ? ft_json_text(row->refusal) : NULL}));
    }
    const int ranks = farthest_ranks(forecasts, count);
    json_object *parts = ft_json_array();
    for (size_t part = 0; part < scaling->part_count; part++) {
        ft_json_append(parts, part_json(&scaling->parts[part], ranks));
    }
    const int factor = decaying_factor(scaling);
    const ft_scaling_part limiter = ft_scaling_limiter(scaling, ranks);
    return FT_JSON_OBJECT(
        {"predictions", rows},
        {"recommended_ranks", ft_json_integer(ft_scaling_recommend(scaling, forecasts, count))},
        {"scaling", ft_json_text(scaling->kind == FT_SCALING_WEAK ? "weak" : "strong")},
        {"decaying_factor", factor < FACTORS ? ft_json_text(FACTOR_KEYS[factor]) : NULL},
        {"limiter", limiter.name ? part_json(&limiter, ranks) : NULL},
        {"most_helpful_ranks", ft_json_integer(ft_most_helpful_ranks(&scaling->runs))},
        {"measured", measured_json(scaling)}, {"parts", parts});
}
