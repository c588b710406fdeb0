#include "collector/usage.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

#include "common/array.h"
#include "common/clock.h"
#include "trace/wire.h"

/* Less is the error of the readings. */
static const int64_t LEAST_ABSENCE_NS = 20000;

static _Atomic int64_t blocked_ns;
static _Atomic int64_t descheduled_ns;

/* A thread that sleeps gives up its CPU, and one that loses it is preempted. */
static ft_absence explain(ft_core_usage *usage, int64_t absent_ns, int64_t used_ns)
{
    struct rusage now = {0};
    getrusage(RUSAGE_THREAD, &now);
    const int64_t sleeps = now.ru_nvcsw - usage->sleeps;
    const int64_t preemptions = now.ru_nivcsw - usage->preemptions;
    ft_absence absence = {.descheduled_ns = absent_ns,
                          .used_files = now.ru_inblock + now.ru_oublock > usage->file_blocks};
    if (sleeps > 0) {
        absence.descheduled_ns = FT_MIN(absent_ns / (sleeps + preemptions) * preemptions, used_ns);
        absence.blocked_ns = absent_ns - absence.descheduled_ns;
    }
    usage->sleeps = now.ru_nvcsw;
    usage->preemptions = now.ru_nivcsw;
    usage->file_blocks = now.ru_inblock + now.ru_oublock;
    return absence;
}

FT_RARE ft_absence ft_usage_read(ft_core_usage *usage, int64_t since_ns, int64_t now_ns)
{
    const int programs_errno = errno;
    struct timespec cpu = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    const int64_t used_ns = cpu.tv_sec * FT_NS_PER_S + cpu.tv_nsec - usage->cpu_ns;
    const int64_t absent_ns = now_ns - usage->time_ns - used_ns;
    const int64_t length_ns = usage->time_ns == 0 ? 0 : now_ns - since_ns;
    usage->time_ns = now_ns;
    usage->cpu_ns += used_ns;
    const ft_absence absence = absent_ns < LEAST_ABSENCE_NS
                                   ? (ft_absence){0}
                                   : explain(usage, FT_MIN(absent_ns, length_ns), used_ns);
    errno = programs_errno;
    return absence;
}

void ft_usage_charge(ft_absence absence)
{
    blocked_ns += absence.blocked_ns;
    descheduled_ns += absence.descheduled_ns;
}

ft_trace_usage ft_usage_total(void)
{
    return (ft_trace_usage){.blocked_ns = blocked_ns, .descheduled_ns = descheduled_ns};
}

atomic_bool ft_takes_any_sender;
