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

void ft_advise_on_threshold(const fragtune_runtime *runtime)
{
    /* Every phase ends with a little idleness under the threshold, which is not worth a line. */
    const double least_idle_s = 0.02;
    const double least_share = 0.05;
    const ft_core_counters *counters = ft_core_get_counters(runtime->core);
    double held_back_s = counters->threshold_idle_s * runtime->settings.workers;
    if (!gives_advice(runtime) || counters->waited_s <= 0 ||
        held_back_s < FT_MAX(least_idle_s, least_share * counters->waited_s)) {
        return;
    }
    ft_print_line(
        "workers sat idle for %s of their time in waits, while JOBS_LEFT_THRESHOLD=%s held "
        "back work because the load was at most %s; unset it, or set it to auto "
        "(FRAGTUNE_QUIET=1 silences this)",
        ft_format_percent(counters->idle_s / counters->waited_s).text,
        ft_settings_text(&runtime->settings, FT_SETTING_THRESHOLD).text,
        ft_format_duration(counters->threshold_max_load_s).text);
}
