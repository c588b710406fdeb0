/* Turns the collector's per-rank traces into a profile: aligns the hosts' clocks, matches messages
 * and collectives, names the call sites, finds the steps and the cause of each wait, and stores
 * the totals that make a report quick. */
#ifndef FRAGTUNE_ANALYZER_MERGE_MERGE_H
#define FRAGTUNE_ANALYZER_MERGE_MERGE_H

#include "common/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t ranks;
    uint64_t events;
    double elapsed_s;
    bool complete;
    uint32_t launches; /* found in the folder; above 1, the others are still unmerged */
} ft_merge_result;

/* Any of these may be NULL. */
typedef struct {
    const ft_warnings *warnings;
    void (*progress)(void *context, double share_done);
    void *context;
} ft_merge_options;

/* `trace_directory` is one launch's folder, or a folder of launches, of which the last is taken.
 * The profile is built under a temporary name, so a failure leaves `output_path` as it was. The
 * traces are left alone. Each warning also goes into the profile's notes. `options` and `result`
 * may be NULL. */
int ft_merge(const char *trace_directory, const char *output_path, const ft_merge_options *options,
             ft_merge_result *result, ft_error *error);

#endif
