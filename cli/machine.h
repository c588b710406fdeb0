/* What predict and tune share: the options that describe a machine, and how they show its model. */
#ifndef FRAGTUNE_CLI_MACHINE_H
#define FRAGTUNE_CLI_MACHINE_H

#include <json-c/json.h>

#include "cli/command.h"
#include "tuner/replay/study.h"

// clang-format off
#define CLI_MACHINE_OPTIONS                                                                       \
    {.name = "calibration", .kind = CLI_PATH, .value_name = "FILE",                               \
     .help = "a machine's figures, from fragtune-rehearse --calibrate"},                          \
    {.name = "bandwidth", .kind = CLI_BANDWIDTH, .value_name = "RATE",                            \
     .help = "of one link that all ranks share, such as 1Gbit/s (default: as recorded)"},         \
    {.name = "latency", .kind = CLI_DURATION, .value_name = "TIME",                               \
     .help = "of a message, one way, such as 50us (default: as recorded, or by the link)"},                   \
    {.name = "links", .kind = CLI_CHOICE, .value_name = "shared|per-rank|memory",                 \
     .help = "one link for all, one for each rank, or shared memory"},                            \
    {.name = "helper", .kind = CLI_CHOICE, .value_name = "no|yes",                                \
     .help = "whether the runtime has its helper thread (default: as recorded)"},                 \
    {.name = "fragment-cost", .kind = CLI_DURATION, .value_name = "TIME",                         \
     .help = "the runtime's time for each fragment (default: as recorded)"},                      \
    {.name = "message-cost", .kind = CLI_DURATION, .value_name = "TIME",                          \
     .help = "a rank's time to send or receive a message (default: by the kind of link)"},        \
    {.name = "plan-cost", .kind = CLI_DURATION, .value_name = "TIME",                             \
     .help = "the coordinator's time for each step of a plan (default: 20ns)"},                \
    {.name = "shared-cores", .kind = CLI_INTEGER, .value_name = "N",                              \
     .help = "cores that the ranks queue for; 0 for a core each (default: as recorded)"}
// clang-format on

/* Opens a profile, and applies the options to its model. Returns an exit status, having
 * printed any error; on success, the caller frees the study. */
int cli_open_study(const cli_arguments *arguments, const char *path, ft_study *study);

/* Repeats those of the options that were given, for a suggested command. */
void cli_print_machine_options(const cli_arguments *arguments);

/* The model with the source of each figure, and what a replay on `ranks` assumes. */
void cli_print_model(const ft_study *study, int ranks);

/* The same as the members "model" and "assumptions" of a JSON object. */
void cli_add_model(json_object *object, const ft_study *study, int ranks);

#endif
