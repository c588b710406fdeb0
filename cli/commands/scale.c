#include "cli/print.h"
#include "cli/rank_list.h"
#include "tuner/scale/print.h"

enum {
    DEFAULT_DOUBLINGS = 3
};

static int forecast(const cli_arguments *arguments, const ft_scaling *scaling,
                    const cli_rank_list *ranks)
{
    ft_error error;
    const size_t count = ranks->count > 0 ? ranks->count : DEFAULT_DOUBLINGS;
    const int helpful = ft_most_helpful_ranks(&scaling->runs);
    ft_scaling_forecast *rows = calloc(count, sizeof *rows);
    if (!rows) {
        ft_fail_memory(&error);
        return cli_fail(&error);
    }
    bool has_answer = false;
    for (size_t index = 0; index < count; index++) {
        rows[index] =
            ft_scaling_predict(scaling, ranks->count > 0 ? ranks->items[index] : helpful << index);
        has_answer |= !rows[index].refusal;
    }
    int status = CLI_SUCCESS;
    if (!has_answer) {
        ft_fail(&error,
                "the time on %d ranks cannot be predicted: %s; a run on %d ranks would help most",
                rows[0].ranks, rows[0].refusal,
                rows[0].ranks < helpful / 2 ? rows[0].ranks : FT_MAX(helpful, rows[0].ranks / 8));
        status = cli_fail(&error);
    } else if (cli_wants_json(arguments)) {
        status = cli_print_json(ft_scaling_json(scaling, rows, count));
    } else {
        ft_scaling_print(stdout, scaling, rows, count);
    }
    free(rows);
    return status;
}

static int run(const cli_arguments *arguments)
{
    cli_rank_list ranks = {0};
    int status = cli_read_rank_list(arguments, &ranks);
    if (status == CLI_SUCCESS) {
        ft_error error;
        ft_scaling *scaling =
            ft_scaling_fit(arguments->operands, arguments->operand_count,
                           (ft_scaling_kind)cli_integer(arguments, "scaling", FT_SCALING_UNKNOWN),
                           &cli_warnings, &error);
        for (size_t index = 0; scaling && index < scaling->runs.count; index++) {
            cli_warn_of_coverage(scaling->runs.items[index].path,
                                 scaling->runs.items[index].coverage);
        }
        status = scaling ? forecast(arguments, scaling, &ranks) : cli_fail(&error);
        ft_scaling_free(scaling);
    }
    ft_array_free(&ranks);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "ranks",
     .kind = CLI_TEXT,
     .value_name = "N,N,...",
     .help = "the rank counts (default: 2, 4 and 8 times the largest recorded)"},
    {.name = "scaling",
     .kind = CLI_CHOICE,
     .value_name = "strong|weak",
     .help = "one problem, or one that grows with the ranks (default: by the work)"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_scale = {
    .name = "scale",
    .section = CLI_TUNE,
    .summary = "predict the time on more ranks, from runs on fewer",
    .description = "Takes recordings of one program on three rank counts or more. It fits how each "
                   "part of the time grows, and names what will stop the scaling.",
    .example = "fragtune scale 2.db 4.db 8.db --ranks 16,64",
    .operands = {"PROFILE"},
    .last_operand_repeats = true,
    .options = OPTIONS,
    .run = run,
};
