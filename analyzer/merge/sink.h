/* Takes the timeline's rows and the fragments of a new profile, rank by rank, and writes them with
 * all that is derived from them: the coarse bins, the histograms and the tally. */
#ifndef FRAGTUNE_ANALYZER_MERGE_SINK_H
#define FRAGTUNE_ANALYZER_MERGE_SINK_H

#include "analyzer/merge/recording.h"
#include "analyzer/profile/tally.h"

typedef struct {
    ft_recording *recording;
    ft_writer *writer;
    ft_tally *tally;
    int64_t bin_ns;
    uint32_t bin_count;
    struct ft_sink_state *state;
} ft_sink;

/* Needs the tally's ranks to be described. Close it even after a failure. */
void ft_sink_open(ft_sink *sink, ft_recording *recording, ft_writer *writer, ft_tally *tally);
void ft_sink_row(ft_sink *sink, const ft_row *row);
void ft_sink_end_rank(ft_sink *sink, uint32_t rank);
/* Counts a region or a kernel. */
void ft_sink_fragment(ft_sink *sink, uint32_t group, uint32_t rank, int64_t duration_ns);
void ft_sink_close(ft_sink *sink);

/* Gives the sink every row of the recording, and writes its regions. */
void ft_write_timeline(ft_sink *sink);

#endif
