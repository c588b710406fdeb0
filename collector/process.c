#include "collector/process.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/array.h"
#include "common/hash.h"

size_t ft_read_small_file(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = file >= 0 ? read(file, text, size - 1) : 0;
    if (file >= 0) {
        close(file);
    }
    size_t length = count > 0 ? (size_t)count : 0;
    text[length] = 0;
    return length;
}

static uint64_t add_text(uint64_t hash, const char *text)
{
    return ft_hash_combine(hash, text != NULL ? ft_hash_bytes(text, strlen(text)) : 0);
}

static void read_command(const char *path, char *command, size_t size)
{
    size_t length = ft_read_small_file(path, command, size);
    for (size_t i = 0; i + 1 < length; i++) {
        if (command[i] == 0) {
            command[i] = ' ';
        }
    }
}

static void list_cpus(char *text, size_t size)
{
    cpu_set_t sets[8]; /* 8,192 CPUs */
    const size_t cpu_count = sizeof sets * CHAR_BIT;
    text[0] = 0;
    if (sched_getaffinity(0, sizeof sets, sets) != 0) {
        return;
    }
    size_t length = 0;
    for (size_t cpu = 0; cpu < cpu_count && length < size; cpu++) {
        size_t first = cpu;
        while (CPU_ISSET_S(cpu, sizeof sets, sets)) {
            cpu++;
        }
        if (cpu > first) {
            length += (size_t)snprintf(text + length, size - length, "%s%zu", length > 0 ? "," : "",
                                       first);
        }
        if (cpu > first + 1 && length < size) {
            length += (size_t)snprintf(text + length, size - length, "-%zu", cpu - 1);
        }
    }
}

/* One kernel has one clock, unless a time namespace shifts it. Cloned machines may share a boot id,
 * so the host name counts too. */
static uint64_t identify_clock(const char *host)
{
    static const char *const paths[] = {"/proc/sys/kernel/random/boot_id",
                                        "/proc/self/timens_offsets"};
    uint64_t hash = add_text(0, host);
    for (size_t i = 0; i < FT_COUNT_OF(paths); i++) {
        char text[256] = "";
        ft_read_small_file(paths[i], text, sizeof text);
        hash = add_text(hash, text);
    }
    return hash;
}

/* MPICH's launcher names its job in no variable, but gives each host's proxy the same address to
 * report to. The proxy is the process that made our connection to it. */
static uint64_t add_hydra_address(uint64_t hash)
{
    const char *descriptor = getenv("PMI_FD");
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    if (descriptor == NULL || getsockopt((int)strtol(descriptor, NULL, 10), SOL_SOCKET, SO_PEERCRED,
                                         &proxy, &size) != 0) {
        return hash;
    }
    char path[64];
    char command[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)proxy.pid);
    read_command(path, command, sizeof command);
    const char option[] = " --control-port ";
    const char *address = strstr(command, option);
    if (address == NULL) {
        return hash;
    }
    address += strlen(option);
    return ft_hash_combine(hash, ft_hash_bytes(address, strcspn(address, " ")));
}

static uint64_t identify_launch(void)
{
    static const char *const job_names[] = {"PMIX_NAMESPACE",
                                            "OMPI_MCA_ess_base_jobid",
                                            "OMPI_MCA_orte_precondition_transports",
                                            "PMI_KVSNAME",
                                            "PALS_APID",
                                            "FLUX_JOB_ID"};
    const uint64_t unknown = 0;
    uint64_t hash = unknown;
    for (size_t i = 0; i < FT_COUNT_OF(job_names); i++) {
        const char *name = getenv(job_names[i]);
        hash = name != NULL ? add_text(hash, name) : hash;
    }
    hash = hash == unknown ? add_hydra_address(hash) : hash;
    /* Last, because an mpirun inside a Slurm job starts only some of its ranks in a step. */
    if (hash == unknown) {
        hash = add_text(add_text(hash, getenv("SLURM_JOB_ID")), getenv("SLURM_STEP_ID"));
    }
    return hash;
}

void ft_process_inspect(ft_process *process)
{
    memset(process, 0, sizeof *process);
    gethostname(process->host, sizeof process->host - 1);
    list_cpus(process->cpus, sizeof process->cpus);
    read_command("/proc/self/cmdline", process->command, sizeof process->command);
    process->clock_id = identify_clock(process->host);
    process->launch_id = identify_launch();
}
