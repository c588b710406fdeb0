/* fragtune-rehearse: runs a profile's graph on the real runtime,
 * or calibrates the replay's model. */
#include <getopt.h>
#include <string.h>

#include "common/array.h"
#include "common/json/values.h"
#include "common/output_file.h"
#include "common/suggestion.h"
#include "common/utf8.h"
#include "tuner/rehearse/calibrate.h"
#include "tuner/rehearse/play.h"
#include "tuner/rehearse/together.h"
#include "tuner/replay/study.h"

enum {
    EXIT_USAGE = 2,
    AS_RECORDED = -1
};

static const char HELP[] =
    "Usage: mpirun -np N fragtune-rehearse PROFILE [OPTION]...\n"
    "       mpirun -np N fragtune-rehearse --calibrate FILE\n"
    "\n"
    "Runs a profile's fragments on the real runtime, each for its recorded time and with\n"
    "payloads of the recorded sizes. Settings come from FRAGTUNE_CONFIG and the environment,\n"
    "as for any program.\n"
    "\n"
    "  --compute           keep a core busy during each fragment, rather than sleep\n"
    "  --helper no|yes     whether the runtime has its helper thread (default: as recorded)\n"
    "  --calibrate FILE    measure this machine, for predict and tune's --calibration\n"
    "  --format text|json  how to print the result (default: text)\n"
    "  --help              show this help\n";

typedef struct {
    const char *profile;
    const char *calibration;
    bool computes;
    bool wants_json;
    bool wants_help;
    int helper;
} request;

static int choose(const char *option, const char *const *choices, int *choice, ft_error *error)
{
    size_t index = 0;
    if (ft_text_choose(optarg, choices, &index, error) != 0) {
        return ft_fail_within(error, "%s", option);
    }
    *choice = (int)index;
    return 0;
}

static int parse(int argc, char **argv, request *asked, ft_error *error)
{
    static const struct option options[] = {{"compute", no_argument, NULL, 'c'},
                                            {"helper", required_argument, NULL, 't'},
                                            {"calibrate", required_argument, NULL, 'm'},
                                            {"format", required_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    static const char *const formats[] = {"text", "json", NULL};
    int format = 0;
    int status = 0;
    opterr = 0;
    for (int code = 0; status == 0 && (code = getopt_long(argc, argv, ":h", options, NULL)) >= 0;) {
        asked->computes |= code == 'c';
        asked->wants_help |= code == 'h';
        if (code == 'm') {
            asked->calibration = optarg;
        } else if (code == 't') {
            status =
                choose("--helper", ft_figures[FT_FIGURE_HELPER].choices, &asked->helper, error);
        } else if (code == 'f') {
            status = choose("--format", formats, &format, error);
        } else if (code == ':' || code == '?') {
            status = ft_fail(error, "%s %s; see --help", argv[optind - 1],
                             code == ':' ? "needs a value" : "is not an option");
        }
    }
    asked->wants_json = format == 1;
    asked->profile = optind < argc ? argv[optind] : NULL;
    if (status == 0 && !asked->wants_help && argc - optind != (asked->calibration ? 0 : 1)) {
        return ft_fail(error, "give either one profile or --calibrate FILE; see --help");
    }
    return status;
}

static int own_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static int rank_count(void)
{
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

/* Collective: returns the exit status that all ranks share. The first rank that failed says why. */
static int agree(int exit_status, ft_error *error)
{
    double worst[] = {exit_status, exit_status == EXIT_SUCCESS ? -rank_count() : -own_rank()};
    ft_combine(worst, FT_COUNT_OF(worst), MPI_MAX);
    if (exit_status != EXIT_SUCCESS && (int)worst[1] == -own_rank() && error->message[0]) {
        fprintf(stderr, "fragtune-rehearse: %s\n",
                ft_text_sanitize(error->message, sizeof error->message, error->message));
    }
    return (int)worst[0];
}

static int print_json(json_object *value, ft_error *error)
{
    int status = ft_json_write(stdout, value, error);
    return status == 0 && putchar('\n') == EOF ? ft_fail(error, "cannot print the result") : status;
}

/* The runtime carries out a program's fetches as fragments,
 * which nobody counts as the program's. */
static double count_fetches(const ft_graph *graph)
{
    double count = 0;
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        count += strcmp(graph->groups[graph->fragments[i].group], "fragtune_fetch") == 0;
    }
    return count;
}

static int print_rehearsal(const request *asked, const ft_graph *graph, fragtune_runtime *runtime,
                           double elapsed_s, ft_error *error)
{
    enum {
        FRAGMENTS,
        MIGRATIONS,
        SENT_BYTES,
        WORK_S
    };
    fragtune_statistics own = {0};
    fragtune_get_statistics(runtime, &own);
    double sums[] = {(double)own.fragments, (double)own.migrations, (double)own.sent_bytes,
                     own.kernel_s};
    ft_combine(sums, FT_COUNT_OF(sums), MPI_SUM);
    ft_combine(&elapsed_s, 1, MPI_MAX);
    if (own_rank() != 0) {
        return 0;
    }
    sums[FRAGMENTS] -= count_fetches(graph);
    if (asked->wants_json) {
        return print_json(FT_JSON_OBJECT({"elapsed_s", ft_json_number(elapsed_s)},
                                         {"fragments", ft_json_integer((int64_t)sums[FRAGMENTS])},
                                         {"migrations", ft_json_integer((int64_t)sums[MIGRATIONS])},
                                         {"sent_bytes", ft_json_integer((int64_t)sums[SENT_BYTES])},
                                         {"work_s", ft_json_number(sums[WORK_S])},
                                         {"ranks", ft_json_integer(rank_count())}),
                          error);
    }
    printf("%s fragments that %s for %s took %s on %d rank%s, with %s migrations and %s sent.\n",
           ft_format_count((uint64_t)sums[FRAGMENTS]).text, asked->computes ? "computed" : "slept",
           ft_format_duration(sums[WORK_S]).text, ft_format_duration(elapsed_s).text, rank_count(),
           rank_count() == 1 ? "" : "s", ft_format_count((uint64_t)sums[MIGRATIONS]).text,
           ft_format_bytes(sums[SENT_BYTES]).text);
    return 0;
}

static int rehearse(const request *asked, const ft_script *script, fragtune_runtime *runtime,
                    ft_error *error)
{
    const ft_rehearsal rehearsal = {script, own_rank(), asked->computes};
    double elapsed_s = 0;
    if ((script->graph->block_count > 0 ? ft_rehearse_blocks : ft_rehearse)(
            &rehearsal, runtime, &elapsed_s, error) != 0) {
        return -1;
    }
    return print_rehearsal(asked, script->graph, runtime, elapsed_s, error);
}

static int calibrate(const request *asked, fragtune_runtime *runtime, ft_error *error)
{
    ft_model model;
    int status = ft_calibrate(runtime, &model, error);
    if (status != 0 || own_rank() != 0) {
        return status;
    }
    if (ft_model_save(&model, asked->calibration, error) != 0) {
        return -1;
    }
    if (asked->wants_json) {
        return print_json(ft_model_json(&model), error);
    }
    for (ft_figure figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        if (model.sources[figure] == FT_SOURCE_CALIBRATION) {
            printf("%-22s %s\n", ft_figures[figure].label, ft_model_text(&model, figure).text);
        }
    }
    return 0;
}

static int prepare(const request *asked, const ft_study *study, ft_script *script, ft_error *error)
{
    if (asked->profile) {
        return ft_script_create(&study->graph, rank_count(), script, error);
    }
    if (rank_count() < 2) {
        return ft_fail(error,
                       "--calibrate needs at least 2 ranks, and 4 to see if links are shared");
    }
    return own_rank() == 0 ? ft_output_check(asked->calibration, error) : 0;
}

static int run(const request *asked, const ft_study *study, const ft_script *script)
{
    fragtune_runtime *runtime = NULL;
    const fragtune_options options = {.workers = (int)study->graph.workers};
    if (fragtune_init(MPI_COMM_WORLD, &options, &runtime) != FRAGTUNE_OK) {
        return EXIT_FAILURE;
    }
    ft_error error;
    int status = script->graph ? rehearse(asked, script, runtime, &error)
                               : calibrate(asked, runtime, &error);
    if (status == 0 && fflush(stdout) != 0) {
        status = ft_fail_errno(&error, "cannot print the result");
    }
    int exit_status = agree(status == 0 ? EXIT_SUCCESS : EXIT_FAILURE, &error);
    return fragtune_finalize(runtime) == FRAGTUNE_OK ? exit_status : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    ft_error error;
    request asked = {.helper = AS_RECORDED};
    ft_study study = {.model = ft_model_default()};
    int exit_status = parse(argc, argv, &asked, &error) == 0 ? EXIT_SUCCESS : EXIT_USAGE;
    if (exit_status == EXIT_SUCCESS && asked.wants_help) {
        return fputs(HELP, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    /* Before MPI starts, so that a recording of the rehearsal does not hold the reading. */
    if (exit_status == EXIT_SUCCESS && asked.profile &&
        ft_study_open(asked.profile, &study, &error) != 0) {
        exit_status = EXIT_FAILURE;
    }
    bool has_helper =
        asked.helper == AS_RECORDED ? study.model.values[FT_FIGURE_HELPER] != 0 : asked.helper;
    int provided = 0;
    MPI_Init_thread(NULL, NULL, has_helper ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE, &provided);

    ft_script script = {0};
    if (exit_status == EXIT_SUCCESS && prepare(&asked, &study, &script, &error) != 0) {
        exit_status = EXIT_FAILURE;
    }
    exit_status = agree(exit_status, &error);
    if (exit_status == EXIT_SUCCESS) {
        exit_status = run(&asked, &study, &script);
    }
    MPI_Finalize();
    ft_script_free(&script);
    ft_study_free(&study);
    return exit_status;
}
