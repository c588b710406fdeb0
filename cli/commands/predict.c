#include <string.h>

#include "analyzer/merge/open.h"
#include "cli/machine.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/rank_list.h"
#include "cli/what_if.h"
#include "common/bounds.h"
#include "common/json/values.h"
#include "common/text.h"
#include "common/text_table.h"
#include "tuner/replay/predict.h"
#include "tuner/tune/tune.h"

static int read_settings(const cli_arguments *arguments, const ft_graph *graph,
                         ft_settings *settings)
{
    bool is_changed = cli_given(arguments, "config") || cli_given(arguments, "set");
    *settings = ft_settings_from_recording(graph->settings, (int)graph->workers, is_changed);
    return cli_read_settings(arguments, settings);
}

/* The count that the assumptions are given for: the largest that is not the recording's. */
static int farthest_ranks(const ft_graph *graph, const ft_predictions *predictions)
{
    int farthest = 0;
    for (size_t i = 0; i < predictions->count; i++) {
        if (predictions->rows[i].ranks != (int)graph->ranks) {
            farthest = FT_MAX(farthest, predictions->rows[i].ranks);
        }
    }
    return farthest ? farthest : (int)graph->ranks;
}

static json_object *forecast_json(const ft_forecast *forecast)
{
    const ft_replay_result *replay = &forecast->replay;
    const ft_time_split *split = &replay->split;
    return FT_JSON_OBJECT(
        {"elapsed_s", ft_json_number(replay->elapsed_s)},
        {"fastest_s", ft_json_number(forecast->fastest_s)},
        {"slowest_s", ft_json_number(forecast->slowest_s)},
        {"low_s", ft_json_number(forecast->low_s)}, {"high_s", ft_json_number(forecast->high_s)},
        {"whole_s", ft_json_number(replay->whole_s)},
        {"migrations", ft_json_count(replay->migrations)},
        {"sent_bytes", ft_json_count(replay->sent_bytes)},
        {"speedup", ft_json_number(forecast->speedup)},
        {"efficiency", ft_json_number(forecast->efficiency)},
        {"split", FT_JSON_OBJECT({"work_s", ft_json_number(split->work_s)},
                                 {"program_s", ft_json_number(split->program_s)},
                                 {"idle_s", ft_json_number(split->idle_s)},
                                 {"transfer_s", ft_json_number(split->transfer_s)},
                                 {"overhead_s", ft_json_number(split->overhead_s)})});
}

static int print_json(const ft_study *study, const ft_settings *settings,
                      const ft_predictions *predictions)
{
    json_object *rows = ft_json_array();
    for (const ft_prediction *row = predictions->rows; row < predictions->rows + predictions->count;
         row++) {
        json_object *balancers = ft_json_object(NULL);
        for (size_t i = 0; i < FT_PREDICT_BALANCERS; i++) {
            ft_json_set(balancers, ft_balancer_name(row->compared[i].balancer),
                        forecast_json(&row->compared[i]));
        }
        json_object *entry = forecast_json(&row->chosen);
        ft_json_set(entry, "ranks", ft_json_integer(row->ranks));
        ft_json_set(entry, "bound_s", ft_json_number(row->bound_s));
        ft_json_set(entry, "balancers", balancers);
        ft_json_append(rows, entry);
    }
    json_object *result = FT_JSON_OBJECT(
        {"predictions", rows},
        {"recommended_ranks", ft_json_integer(predictions->rows[predictions->recommended].ranks)},
        {"serial_s", ft_json_number(predictions->serial_s)},
        {"work_s", ft_json_number(study->graph.work_s)},
        {"critical_path_s", ft_json_number(study->graph.critical_path_s)},
        {"settings", ft_json_settings(settings)});
    ft_json_set(result, "held_back", ft_json_bool(predictions->is_held_back));
    ft_json_set(result, "nothing_moves",
                predictions->stall == FT_REASON_MOVED
                    ? NULL
                    : ft_json_text(ft_reason_name(predictions->stall)));
    cli_add_model(result, study, farthest_ranks(&study->graph, predictions));
    return cli_print_json(result);
}

static void print_times(const ft_predictions *predictions)
{
    printf("\n%16s", "");
    for (size_t i = 0; i < FT_PREDICT_BALANCERS; i++) {
        printf(i + 1 < FT_PREDICT_BALANCERS ? " | %-22s" : " | %s\n",
               ft_balancer_name(ft_predict_balancers[i]));
    }
    printf("%6s %9s", "Ranks", "Bound");
    for (size_t i = 0; i < FT_PREDICT_BALANCERS; i++) {
        printf(" | %9s %7s %4s", "Time", "Speedup", "Eff.");
    }
    for (const ft_prediction *row = predictions->rows; row < predictions->rows + predictions->count;
         row++) {
        printf("\n%6d %9s", row->ranks, ft_format_duration(row->bound_s).text);
        for (size_t i = 0; i < FT_PREDICT_BALANCERS; i++) {
            const ft_forecast *forecast = &row->compared[i];
            printf(" | %9s %7.2f %3.0f%%", ft_format_duration(forecast->replay.elapsed_s).text,
                   forecast->speedup, 100 * forecast->efficiency);
        }
    }
    putchar('\n');
}

static void print_losses(const ft_predictions *predictions)
{
    printf("\nWhere the time goes (%s)\n", ft_balancer_name(predictions->rows[0].chosen.balancer));
    ft_text_table table =
        ft_text_table_start("Ranks|Work|Program|Idle|Transfer|Overhead|Migrations|Sent");
    for (size_t row = 0; row < predictions->count; row++) {
        const ft_replay_result *replay = &predictions->rows[row].chosen.replay;
        const double parts_s[] = {replay->split.work_s, replay->split.program_s,
                                  replay->split.idle_s, replay->split.transfer_s,
                                  replay->split.overhead_s};
        ft_text_table_cell(&table, "%d", predictions->rows[row].ranks);
        for (size_t i = 0; i < FT_COUNT_OF(parts_s); i++) {
            ft_text_table_cell(&table, "%s",
                               ft_format_percent(parts_s[i] / replay->elapsed_s).text);
        }
        FT_TEXT_ROW(&table, ft_format_count(replay->migrations).text,
                    ft_format_bytes((double)replay->sent_bytes).text);
    }
    ft_text_table_print(&table, stdout);
}

static void print_next_step(const cli_arguments *arguments, const ft_predictions *predictions)
{
    const ft_prediction *promising = &predictions->rows[predictions->promising];
    if (predictions->stall != FT_REASON_MOVED) {
        printf("The central balancer moves nothing: %s.\n", ft_reason_text(predictions->stall));
    }
    if (promising->ranks == 1) {
        return;
    }
    if (predictions->is_held_back) {
        printf("These settings hold the balancer back: %d ranks take %s, where the bound is %s.\n",
               promising->ranks, ft_format_duration(promising->chosen.replay.elapsed_s).text,
               ft_format_duration(promising->bound_s).text);
    }
    fputs("Next: fragtune tune ", stdout);
    ft_text_write_shell_word(stdout, arguments->operands[0]);
    printf(" --ranks %d", promising->ranks);
    cli_print_machine_options(arguments);
    puts(" -o tuned.conf");
}

static void print_text(const cli_arguments *arguments, const ft_study *study,
                       const ft_settings *settings, const ft_predictions *predictions)
{
    const ft_prediction *advised = &predictions->rows[predictions->recommended];
    printf("Recommended: %d rank%s, taking %s (%s to %s) at %.0f%% efficiency (%s).\n",
           advised->ranks, advised->ranks == 1 ? "" : "s",
           ft_format_duration(advised->chosen.replay.elapsed_s).text,
           ft_format_duration(advised->chosen.low_s).text,
           ft_format_duration(advised->chosen.high_s).text, 100 * advised->chosen.efficiency,
           ft_describe_settings(settings).text);
    const ft_replay_result *replay = &advised->chosen.replay;
    printf("The work is %s, and its critical path %s. Times leave out %s of start-up and ending.\n",
           ft_format_duration(study->graph.work_s).text,
           ft_format_duration(study->graph.critical_path_s).text,
           ft_format_duration(replay->whole_s - replay->elapsed_s).text);

    print_next_step(arguments, predictions);
    print_times(predictions);
    print_losses(predictions);
    cli_print_model(study, farthest_ranks(&study->graph, predictions));
}

static void show_progress(void *context, double share_done)
{
    cli_progress_show(context, share_done);
}

static int predict(const cli_arguments *arguments, const ft_study *study,
                   const cli_rank_list *ranks)
{
    cli_progress meter = cli_progress_begin();
    ft_predict_request request = {.ranks = ranks->items,
                                  .rank_count = ranks->count,
                                  .compare = true,
                                  .progress = show_progress,
                                  .context = &meter};
    int status = read_settings(arguments, &study->graph, &request.settings);
    if (status != CLI_SUCCESS) {
        return status;
    }
    ft_error error;
    ft_predictions predictions;
    status = ft_predict(study, &request, &predictions, &error);
    cli_progress_end(&meter);
    if (status != 0) {
        return cli_fail(&error);
    }
    if (cli_wants_json(arguments)) {
        status = print_json(study, &request.settings, &predictions);
    } else {
        print_text(arguments, study, &request.settings, &predictions);
    }
    ft_predictions_free(&predictions);
    return status;
}

static int predict_fragments(const cli_arguments *arguments, const cli_rank_list *ranks)
{
    ft_study study;
    int status = cli_open_study(arguments, arguments->operands[0], &study);
    if (status == CLI_SUCCESS) {
        status = predict(arguments, &study, ranks);
        ft_study_free(&study);
    }
    return status;
}

static int run(const cli_arguments *arguments)
{
    ft_error error;
    ft_profile *profile = NULL;
    cli_rank_list ranks = {0};
    int status = cli_read_rank_list(arguments, &ranks);
    if (status == CLI_SUCCESS && ft_open_run(arguments->operands[0], &profile, &error) != 0) {
        status = cli_fail(&error);
    }
    if (status == CLI_SUCCESS) {
        const ft_profile_run *recorded = ft_profile_describe(profile);
        const bool changes_work = cli_given(arguments, "balance") ||
                                  cli_given(arguments, "speedup") ||
                                  cli_given(arguments, "eager-limit");
        status = changes_work || (!recorded->has_graph && !recorded->has_blocks &&
                                  (recorded->has_calls || recorded->kind == FT_PROGRAM_PLAIN))
                     ? cli_answer_what_if(arguments, profile, &ranks)
                     : predict_fragments(arguments, &ranks);
    }
    ft_profile_close(profile);
    ft_array_free(&ranks);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "balance",
     .kind = CLI_TEXT,
     .value_name = "all|FUNCTION",
     .repeats = true,
     .help = "even that work out over the ranks, in a plain program"},
    {.name = "speedup",
     .kind = CLI_TEXT,
     .value_name = "FUNCTION=X",
     .repeats = true,
     .help = "make that function, with all that it calls, X times as fast"},
    {.name = "eager-limit",
     .kind = CLI_BYTES,
     .value_name = "BYTES",
     .help = "messages this small leave before their receive (default: 64KiB with --bandwidth)"},
    {.name = "ranks",
     .kind = CLI_TEXT,
     .value_name = "N,N,...",
     .help = "the rank counts (default: the powers of two that the graph can use)"},
    CLI_CONFIG_OPTION,
    CLI_SET_OPTION,
    CLI_MACHINE_OPTIONS,
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_predict = {
    .name = "predict",
    .section = CLI_TUNE,
    .summary = "predict the time after a fix, or on other ranks and networks",
    .description =
        "For a plain MPI program, it replays the calls with the changes that --balance, --speedup, "
        "--bandwidth and --latency make, or without any ranks the fixes by their gain. For a "
        "program on the runtime, it replays the fragments under each balancer, on any rank count; "
        "the settings are the recording's, changed by --config and --set.",
    .example = "fragtune predict run.db --ranks 2,4,16 --config tuned.conf",
    .operands = {"PROFILE"},
    .options = OPTIONS,
    .run = run,
};
