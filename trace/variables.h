/* The environment variables that steer the collector, and the names of its builds. */
#ifndef FRAGTUNE_TRACE_VARIABLES_H
#define FRAGTUNE_TRACE_VARIABLES_H

#define FT_TRACE_DIR_VARIABLE "FRAGTUNE_TRACE_DIR"
#define FT_TRACE_LIMIT_VARIABLE "FRAGTUNE_TRACE_LIMIT"
#define FT_POLL_GAP_VARIABLE "FRAGTUNE_POLL_GAP"
#define FT_SAMPLE_RATE_VARIABLE "FRAGTUNE_SAMPLE_RATE"
#define FT_COUNTERS_VARIABLE "FRAGTUNE_COUNTERS"

/* The first is for the MPI that fragtune was built with; the second exists where that is Open MPI
 * and MPICH was found too. */
#define FT_COLLECTOR_FILE "libfragtune-collector.so"
#define FT_MPICH_COLLECTOR_FILE "libfragtune-collector-mpich.so"

#endif
