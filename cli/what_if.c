#include "cli/what_if.h"

#include <math.h>
#include <string.h>

#include "analyzer/metrics/summary.h"
#include "analyzer/whatif/fixes.h"
#include "cli/print.h"
#include "common/clock.h"
#include "common/text_table.h"
#include "common/units.h"

enum {
    NAME_BYTES = 1024,
    TCP_EAGER_BYTES = 65536 /* Open MPI's */
};

typedef struct {
    ft_question question;
    char names[FT_MOST_CHANGES][NAME_BYTES];
} asked;

static int check_options(const cli_arguments *arguments, const ft_profile_run *run,
                         const cli_rank_list *ranks)
{
    static const char *const FOR_PLAIN[] = {"balance", "speedup",     "bandwidth", "latency",
                                            "links",   "eager-limit", "ranks",     "format"};
    for (const cli_option *option = arguments->command->options; run->has_calls && option->name;
         option++) {
        bool applies = false;
        for (size_t index = 0; index < FT_COUNT_OF(FOR_PLAIN); index++) {
            applies |= strcmp(option->name, FOR_PLAIN[index]) == 0;
        }
        if (!applies && cli_given(arguments, option->name)) {
            return cli_usage_error(
                "--%s is for programs on fragtune's runtime, which %s does not use", option->name,
                arguments->operands[0]);
        }
    }
    for (size_t index = 0; run->has_calls && index < ranks->count; index++) {
        if (ranks->items[index] != (int)run->ranks) {
            cli_note("a plain program is replayed on the %u ranks of its recording; for other "
                     "counts, record it on three and use fragtune scale",
                     run->ranks);
            return CLI_FAILURE;
        }
    }
    if (cli_given(arguments, "links") && !cli_given(arguments, "bandwidth")) {
        return cli_usage_error("for a plain program, --links needs --bandwidth");
    }
    return CLI_SUCCESS;
}

static int add_change(asked *self, const char *text, bool balances)
{
    ft_question *question = &self->question;
    if (question->change_count == FT_MOST_CHANGES) {
        return cli_usage_error("--balance and --speedup may be given at most %d times in all",
                               FT_MOST_CHANGES);
    }
    const char *end = balances ? strchr(text, '\0') : strrchr(text, '=');
    double speedup = 1;
    if (!balances &&
        (!end || ft_parse_number(end + 1, &speedup, NULL) != 0 || speedup < FT_LEAST_SPEEDUP)) {
        return cli_usage_error(
            "--speedup takes a function and a factor, such as solve=2, and not '%s'", text);
    }
    char *name = self->names[question->change_count];
    snprintf(name, NAME_BYTES, "%.*s", (int)(end - text), text);
    question->changes[question->change_count++] = (ft_work_change){name, balances, speedup};
    return CLI_SUCCESS;
}

static int read_question(const cli_arguments *arguments, asked *self)
{
    self->question = (ft_question){
        .has_latency = cli_given(arguments, "latency"),
        .latency_s = cli_number(arguments, "latency", 0),
        .bytes_per_s = cli_number(arguments, "bandwidth", 0),
        .eager_bytes = cli_number(arguments, "eager-limit",
                                  cli_given(arguments, "bandwidth") ? TCP_EAGER_BYTES : 0),
        .shares_link = cli_integer(arguments, "links", 0) == 0};
    int status = CLI_SUCCESS;
    const char *text = NULL;
    for (size_t index = 0;
         status == CLI_SUCCESS && (text = cli_text_at(arguments, "balance", index)); index++) {
        status = add_change(self, text, true);
    }
    for (size_t index = 0;
         status == CLI_SUCCESS && (text = cli_text_at(arguments, "speedup", index)); index++) {
        status = add_change(self, text, false);
    }
    return status;
}

enum {
    MOST_CAVEATS = 6
};

/* What the answer cannot allow for; the list ends with NULL. */
static void list_caveats(const ft_plain_program *program, const ft_question *question,
                         ft_answered_time estimate, const char *caveats[static MOST_CAVEATS + 1])
{
    if (estimate.balance_is_harmful) {
        *caveats++ = "evening that work out would lose time, as it makes up for other work, so the "
                     "answer leaves it as it is";
    }
    if (program->has_wildcards) {
        *caveats++ = "the program receives from any source, and the replay keeps the recorded "
                     "matches; if it deals out work on demand, a change may win much more";
    }
    for (size_t index = 0; index < question->change_count && program->masters > 0; index++) {
        if (question->changes[index].balances) {
            *caveats++ = "a rank that computes little and waits in calls of its own is taken for a "
                         "master, and is given no work";
            break;
        }
    }
    if (program->has_side_work) {
        *caveats++ = "other threads run other code beside those that call MPI; if a faster caller "
                     "would wait for them, a change wins less";
    }
    if (program->has_one_sided && question->bytes_per_s > 0) {
        *caveats++ =
            "the replay does not slow one-sided transfers down, so the time may be too short";
    }
    if (!program->run->complete) {
        *caveats++ = "the run did not finish, so these are times for a part of it";
    }
    *caveats = NULL;
}

static json_object *fixes_json(const ft_fixes *fixes)
{
    json_object *rows = ft_json_array();
    for (const ft_fix *fix = fixes->items; fix < fixes->items + fixes->count; fix++) {
        ft_json_append(
            rows, FT_JSON_OBJECT({"kind", ft_json_text(ft_fix_kind_names[fix->kind])},
                                 {"function", fix->function ? ft_json_text(fix->function) : NULL},
                                 {"gain_s", ft_json_number(fix->gain_s)},
                                 {"elapsed_s", ft_json_number(fixes->baseline_s - fix->gain_s)}));
    }
    return rows;
}

static int print_json(const ft_plain_program *program, ft_answered_time estimate,
                      const ft_fixes *fixes, const char *const *caveats)
{
    json_object *warnings = ft_json_array();
    for (; *caveats; caveats++) {
        ft_json_append(warnings, ft_json_text(*caveats));
    }
    const double elapsed_s = estimate.elapsed_s;
    const double doubt_s = estimate.doubt_s;
    json_object *rows = ft_json_array();
    ft_json_append(rows, FT_JSON_OBJECT({"ranks", ft_json_count(program->run->ranks)},
                                        {"elapsed_s", ft_json_number(elapsed_s)},
                                        {"low_s", ft_json_number(fmax(elapsed_s - doubt_s, 0))},
                                        {"high_s", ft_json_number(elapsed_s + doubt_s)}));
    return cli_print_json(FT_JSON_OBJECT(
        {"predictions", rows}, {"recorded_s", ft_json_number(ft_seconds(program->run->elapsed_ns))},
        {"coverage", ft_json_number(program->run->coverage)},
        {"complete", ft_json_bool(program->run->complete)},
        {"latency_s", program->run->latency_s > 0 ? ft_json_number(program->latency_s) : NULL},
        {"bandwidth_bytes_per_s",
         program->run->bandwidth_bytes_per_s > 0 ? ft_json_number(program->bytes_per_s) : NULL},
        {"fixes", fixes_json(fixes)}, {"warnings", warnings}));
}

static const char *remark_on(const ft_plain_program *program, const ft_fix *fix, double baseline_s)
{
    if (program->has_wildcards) {
        return NULL;
    }
    if (fix->kind == FT_FIX_SPEEDUP && fix->gain_s < 0.1 * fix->time_s) {
        return "(wins next to nothing: it is off the critical path)";
    }
    return fix->gain_s < 0.005 * baseline_s ? "(wins next to nothing)" : NULL;
}

static void print_fixes(const ft_plain_program *program, const ft_fixes *fixes)
{
    printf("Replayed as it is, the run takes %s; it was recorded at %s. Each fix alone:\n\n",
           ft_format_duration(fixes->baseline_s).text,
           ft_format_duration(ft_seconds(program->run->elapsed_ns)).text);
    ft_text_table table = ft_text_table_start("Wins|Share|Then takes|<Fix");
    for (const ft_fix *fix = fixes->items; fix < fixes->items + fixes->count; fix++) {
        char text[NAME_BYTES];
        const char *remark = remark_on(program, fix, fixes->baseline_s);
        FT_TEXT_ROW(&table, ft_format_duration(fix->gain_s).text,
                    ft_format_percent(fix->gain_s / fixes->baseline_s).text,
                    ft_format_duration(fixes->baseline_s - fix->gain_s).text,
                    ft_describe_fix(fix->kind, fix->function, text, sizeof text), remark);
    }
    ft_text_table_print(&table, stdout);
    puts("\nTo combine them: --balance FUNCTION, --speedup FUNCTION=X, --bandwidth and --latency.");
}

static void print_answer(const ft_plain_program *program, ft_answered_time estimate)
{
    const double recorded_s = ft_seconds(program->run->elapsed_ns);
    const double elapsed_s = estimate.elapsed_s;
    const double doubt_s = estimate.doubt_s;
    printf("The run would take %s (%s to %s) in place of %s: %s %s time.\n",
           ft_format_duration(elapsed_s).text,
           ft_format_duration(fmax(elapsed_s - doubt_s, 0)).text,
           ft_format_duration(elapsed_s + doubt_s).text, ft_format_duration(recorded_s).text,
           ft_format_percent(fabs(elapsed_s / recorded_s - 1)).text,
           elapsed_s > recorded_s ? "more" : "less");
    printf("The recording's network has a latency of %s (%s) and a bandwidth of %s (%s).\n",
           ft_format_duration(program->latency_s).text,
           program->run->latency_s > 0 ? "measured" : "assumed",
           ft_format_bandwidth(program->bytes_per_s).text,
           program->run->bandwidth_bytes_per_s > 0 ? "measured" : "assumed");
}

static int answer(const cli_arguments *arguments, const ft_plain_program *program,
                  const ft_question *question)
{
    const bool has_question = ft_changes_anything(question);
    ft_error error;
    ft_fixes fixes = {0};
    ft_answered_time estimate = {0};
    if (has_question
            ? ft_answer_with_doubt(program, question, &estimate, &error) != 0
            : ft_rank_fixes(program, FT_MOST_FIXED_FUNCTIONS, true, NULL, &fixes, &error) != 0) {
        return cli_fail(&error);
    }
    if (!has_question) {
        estimate.elapsed_s = fixes.baseline_s;
        estimate.doubt_s = ft_least_doubt_s(program, fixes.baseline_s);
    }
    cli_warn_of_coverage(arguments->operands[0], program->run->coverage);
    const char *caveats[MOST_CAVEATS + 1];
    list_caveats(program, question, estimate, caveats);
    for (size_t index = 0; caveats[index]; index++) {
        ft_warn(&cli_warnings, "%s", caveats[index]);
    }
    if (cli_given(arguments, "balance") && question->change_count == 1 &&
        !estimate.balance_is_harmful && strcmp(question->changes[0].name, "all") != 0 &&
        fabs(estimate.elapsed_s / ft_seconds(program->run->elapsed_ns) - 1) < 0.005) {
        cli_note("a function is evened out only among the ranks that make the same MPI calls "
                 "around it; --balance all takes in every rank");
    }
    if (cli_wants_json(arguments)) {
        return print_json(program, estimate, &fixes, caveats);
    }
    if (has_question) {
        print_answer(program, estimate);
    } else {
        print_fixes(program, &fixes);
    }
    return CLI_SUCCESS;
}

int cli_answer_what_if(const cli_arguments *arguments, const ft_profile *profile,
                       const cli_rank_list *ranks)
{
    asked self;
    int status = read_question(arguments, &self);
    status = status == CLI_SUCCESS ? check_options(arguments, ft_profile_describe(profile), ranks)
                                   : status;
    if (status != CLI_SUCCESS) {
        return status;
    }
    ft_error error;
    ft_plain_program program;
    status = ft_plain_program_read(profile, &program, &error) == 0
                 ? answer(arguments, &program, &self.question)
                 : cli_fail(&error);
    ft_plain_program_free(&program);
    return status;
}
