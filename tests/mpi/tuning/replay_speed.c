/* replay_speed PROFILE RANKS [KEY=VALUE]...: prints how many fragments one replay gets through in a
 * second, and the messages that it sent for each. */
#include <stdio.h>

#include "common/bounds.h"
#include "common/clock.h"
#include "tuner/replay/fragments/replay.h"
#include "tuner/replay/study.h"

static int measure(const ft_study *study, char **words, ft_error *error)
{
    int64_t ranks = 0;
    ft_replay_options options = {.settings = ft_settings_default()};
    int status = ft_parse_integer(*words, 1, FT_MAX_RANKS, &ranks, error);
    while (status == 0 && *++words) {
        status = ft_settings_assign(&options.settings, *words, error);
    }
    ft_script script;
    if (status != 0 || ft_script_create(&study->graph, (int)ranks, &script, error) != 0) {
        return -1;
    }
    ft_replay_result result;
    int64_t start_ns = ft_clock_ns();
    status = ft_replay(&script, &study->model, &options, &result, error);
    if (status == 0) {
        double fragments = (double)result.fragments;
        printf("%.0f %.2f\n", fragments / ft_seconds(ft_clock_ns() - start_ns),
               (double)result.messages / fragments);
    }
    ft_script_free(&script);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: replay_speed PROFILE RANKS [KEY=VALUE]...\n", stderr);
        return 2;
    }
    ft_error error;
    ft_study study;
    bool failed = ft_study_open(argv[1], &study, &error) != 0 || measure(&study, argv + 2, &error);
    if (failed) {
        fprintf(stderr, "replay_speed: %s\n", error.message);
    }
    ft_study_free(&study);
    return failed;
}
