#include "runtime/mpi/advice.h"

#include "common/clock.h"
#include "runtime/mpi/errors.h"

static bool gives_advice(const fragtune_runtime *runtime)
{
    return runtime->ranks.rank == 0 && !runtime->settings.quiet;
}

void ft_advise_on_threads(const fragtune_runtime *runtime)
{
    if (!gives_advice(runtime)) {
        return;
    }
    int processors = ft_allowed_processors();
    int wanted_workers = runtime->wanted_workers;
    if (!runtime->may_use_threads && (wanted_workers > 1 || runtime->ranks.count > 1)) {
        ft_print_line(
            "running with one worker a rank and no helper thread, so work moves only between "
            "fragments; call MPI_Init_thread with MPI_THREAD_SERIALIZED in place of MPI_Init "
            "(FRAGTUNE_QUIET=1 silences this)");
    } else if (wanted_workers > processors) {
        ft_print_line(
            "%d workers share the %d processor%s that rank 0 may use; give each rank more, as "
            "with mpirun --map-by slot:PE=%d or srun -c %d (FRAGTUNE_QUIET=1 silences this)",
            wanted_workers, processors, processors == 1 ? "" : "s", wanted_workers, wanted_workers);
    }
}

static void advise_on_idleness(const fragtune_runtime *runtime, ft_idleness sum, const char *where)
{
    /* Every phase ends with a little idleness under the threshold, which is not worth a line. */
    const double least_idle_s = 0.02;
    const double least_share = 0.05;
    if (!gives_advice(runtime) || sum.total_s <= 0 ||
        sum.held_back_s < FT_MAX(least_idle_s, least_share * sum.total_s)) {
        return;
    }
    ft_print_line("workers sat idle for %s of their time in %s, while JOBS_LEFT_THRESHOLD=%s held "
                  "back work because the load was at most %s; unset it, or set it to auto "
                  "(FRAGTUNE_QUIET=1 silences this)",
                  ft_format_percent(sum.idle_s / sum.total_s).text, where,
                  ft_settings_text(&runtime->settings, FT_SETTING_THRESHOLD).text,
                  ft_format_duration(sum.most_load_s).text);
}

void ft_advise_on_threshold(const fragtune_runtime *runtime)
{
    const ft_core_counters *counters = ft_core_get_counters(runtime->core);
    ft_idleness in_waits = {.total_s = counters->waited_s,
                            .idle_s = counters->idle_s,
                            .held_back_s = counters->threshold_idle_s * runtime->settings.workers,
                            .most_load_s = counters->threshold_max_load_s};
    advise_on_idleness(runtime, in_waits, "waits");
    advise_on_idleness(runtime, runtime->block_totals->idleness, "the work on blocks");
}
