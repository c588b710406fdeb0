#include "tuner/scale/runs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analyzer/merge/open.h"
#include "common/array.h"
#include "common/text.h"
#include "common/units.h"
#include "tuner/scale/growth.h"

enum {
    LEAST_RANK_COUNTS = 3
};

double ft_useful_s(const ft_summary *run)
{
    double useful_s = 0;
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        useful_s += run->ranks[rank].useful_s;
    }
    return useful_s;
}

int ft_most_helpful_ranks(const ft_scaling_runs *runs)
{
    return 2 * (int)runs->items[runs->count - 1].rank_count;
}

static int compare_ranks(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_summary *)left)->rank_count,
                      ((const ft_summary *)right)->rank_count);
}

static bool is_interpreter(const char *name)
{
    char stem[16];
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(name, "0123456789.-"), name);
    return ft_text_is_one_of(stem, "python pypy julia R Rscript perl ruby lua octave java node");
}

/* The executable's name or, for an interpreter, its script's or module's. Cuts up `command`. */
static const char *name_program(char *command)
{
    char *rest = NULL;
    const char *word = strtok_r(command, " ", &rest);
    const char *name = word ? basename(word) : "";
    const bool has_script = is_interpreter(name);
    while (has_script && (word = strtok_r(NULL, " ", &rest))) {
        if (ft_text_is_one_of(word, "-W -X -cp -classpath")) {
            strtok_r(NULL, " ", &rest); /* the option's value */
        } else if (*word != '-' && strncmp(word, "mpi4py", strlen("mpi4py")) != 0) {
            return basename(word);
        }
    }
    return name;
}

static bool has_same_name(const ft_summary *left, const ft_summary *right)
{
    char commands[2][2048];
    snprintf(commands[0], sizeof commands[0], "%s", left->source);
    snprintf(commands[1], sizeof commands[1], "%s", right->source);
    return strcmp(name_program(commands[0]), name_program(commands[1])) == 0;
}

/* A program may be built anew for each rank count, under another name. */
static bool runs_same_code(const ft_summary *left, const ft_summary *right)
{
    double all_s = 0;
    double shared_s = 0;
    for (const ft_summary_group *group = left->groups; group < left->groups + left->group_count;
         group++) {
        bool is_shared = false;
        for (size_t other = 0; other < right->group_count && !is_shared; other++) {
            is_shared = strcmp(group->name, right->groups[other].name) == 0 &&
                        strcmp(group->location, right->groups[other].location) == 0;
        }
        all_s += group->self_s;
        shared_s += is_shared ? group->self_s : 0;
    }
    return 2 * shared_s > all_s;
}

static int check_run(const ft_summary *run, const ft_summary *largest, const ft_warnings *warnings,
                     ft_error *error)
{
    if (!run->complete || run->missing_ranks > 0 || !(run->elapsed_s > 0)) {
        return ft_fail(error, "%s is not a whole run; record it again on %zu ranks", run->path,
                       run->rank_count);
    }
    if (!has_same_name(run, largest) && !runs_same_code(run, largest)) {
        return ft_fail(error, "%s and %s are runs of different programs: %.100s and %.100s",
                       run->path, largest->path, run->source, largest->source);
    }
    double descheduled_s = 0;
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        descheduled_s += fmax(run->ranks[rank].descheduled_s, 0);
    }
    if (descheduled_s > 0.2 * ft_useful_s(run)) {
        ft_warn(warnings,
                "the ranks of %s queued for cores during %s of their work, which the fit takes for "
                "poor scaling; record it with a core for each rank",
                run->path, ft_format_percent(descheduled_s / ft_useful_s(run)).text);
    }
    return 0;
}

int ft_scaling_runs_read(ft_scaling_runs *runs, const char *const *paths, size_t count,
                         const ft_warnings *warnings, ft_error *error)
{
    *runs = (ft_scaling_runs){0};
    if (count > FT_MOST_RUNS) {
        return ft_fail(error, "at most %d recordings can be fitted together", FT_MOST_RUNS);
    }
    runs->items = calloc(count + 1, sizeof *runs->items);
    if (!runs->items) {
        return ft_fail_memory(error);
    }
    for (; runs->count < count; runs->count++) {
        ft_profile *profile = NULL;
        const int status = ft_open_run(paths[runs->count], &profile, error) == 0
                               ? ft_summary_compute(profile, NULL, &runs->items[runs->count], error)
                               : -1;
        ft_profile_close(profile);
        if (status != 0) {
            return -1;
        }
    }
    ft_sort(runs->items, count, sizeof *runs->items, compare_ranks);
    size_t sizes = 0;
    for (size_t index = 0; index < count; index++) {
        if (check_run(&runs->items[index], &runs->items[count - 1], warnings, error) != 0) {
            return -1;
        }
        sizes += index == 0 || runs->items[index].rank_count != runs->items[index - 1].rank_count;
    }
    if (sizes < LEAST_RANK_COUNTS) {
        return ft_fail(error,
                       "a trend takes recordings on %d rank counts, and these have %zu; a run on "
                       "%d ranks would help most",
                       LEAST_RANK_COUNTS, sizes, ft_most_helpful_ranks(runs));
    }
    return 0;
}

void ft_scaling_runs_free(ft_scaling_runs *runs)
{
    for (size_t index = 0; index < runs->count; index++) {
        ft_summary_free(&runs->items[index]);
    }
    free(runs->items);
    *runs = (ft_scaling_runs){0};
}
