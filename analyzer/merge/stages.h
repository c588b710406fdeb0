/* The stages that turn a recording into a profile; recording.h gives their order. */
#ifndef FRAGTUNE_ANALYZER_MERGE_STAGES_H
#define FRAGTUNE_ANALYZER_MERGE_STAGES_H

#include "analyzer/merge/recording.h"
#include "analyzer/profile/tally.h"
#include "analyzer/profile/writer.h"

/* Sorts the entries that a rank has just added into lanes, by `lane_keys` and then by time, and
 * labels them. `lane_keys` has one key for each of them, or is NULL if all are 0. Keys from 1 to
 * below FT_MAX_WORKERS are the runtime's workers, and those with FT_HIGH_BIT only annotate. Gives
 * the new index of each old one, for the caller to free, or NULL if nothing moved. */
uint32_t *ft_form_lanes(ft_recording *recording, uint32_t rank, size_t first_entry,
                        const uint32_t *lane_keys);

/* Turns a lane's raw entries into labelled ones: in order, each with the group of the computation
 * before it, and with the runtime's idle time in the pauses. */
void ft_label_lane(ft_recording *recording, const ft_lane *lane);

/* Lists the phases that the gaps have cut into, for the phases that end in this way. */
void ft_list_lost_phases(ft_recording *recording, ft_phase_ending ending);

/* The profile's phase for one as the program counts them, and the first of those for the former. */
uint32_t ft_phase_for(const ft_recording *recording, uint32_t number);
uint32_t ft_number_of_phase(const ft_recording *recording, uint32_t phase);
bool ft_is_lost_phase(const ft_recording *recording, uint32_t phase);

/* Sets each rank's phase ends. Phases that a program only marks are added to the graph. */
void ft_find_phases(ft_recording *recording);

/* Gives the sites and the frames their functions and lines. */
void ft_name_places(ft_recording *recording);

/* Ties a rank's samples to its entries, once it has its lanes, and drops those that fell in MPI. */
void ft_place_samples(ft_recording *recording, ft_rank *rank);

/* Makes groups one that are the same code on different ranks. */
void ft_join_twin_groups(ft_recording *recording);

/* Scales the samples to the exact times of their groups. */
void ft_weigh_samples(ft_recording *recording);

/* These two come once the samples are weighed. */
void ft_set_helpers_aside(ft_recording *recording);
void ft_note_caveats(ft_recording *recording);

/* Gives the tally its stretches, and what each step that holds a gap hides. */
void ft_estimate_gaps(ft_recording *recording, ft_tally *tally);

/* For a thinned run, once the tally has all totals. */
void ft_charge_sure_cause(ft_recording *recording, ft_tally *tally);

/* Adds a rank's part in a collective. */
void ft_add_collective_call(ft_recording *recording, ft_collective_form form,
                            ft_collective_call collective_call);

/* Gives each of a rank's collective calls its collective, once they are in the order of time. */
void ft_number_collectives(ft_recording *recording, uint32_t rank);

/* Finds or adds the communicator with this key, and gives the rank its position there. */
uint32_t ft_join_communicator(ft_recording *recording, uint64_t key, uint32_t size, uint32_t rank,
                              uint32_t position);

void ft_match(ft_recording *recording);

static inline const ft_collective_form *ft_form_of(const ft_recording *recording,
                                                   const ft_collective *collective)
{
    return &recording->forms.items[collective->form];
}

static inline uint32_t ft_size_of(const ft_recording *recording, const ft_collective *collective)
{
    return recording->communicators.items[ft_form_of(recording, collective)->communicator].size;
}

static inline const ft_collective_call *
ft_member_of(const ft_recording *recording, const ft_collective *collective, uint32_t position)
{
    return &recording->collective_calls.items[recording->members[collective->members + position]];
}

/* These three are for a collective that all members came to. */
const ft_collective_call *ft_last_member(const ft_recording *recording,
                                         const ft_collective *collective);
const ft_collective_call *ft_root_of(const ft_recording *recording,
                                     const ft_collective *collective); /* or NULL */
ft_flow ft_observed_flow(const ft_recording *recording, const ft_collective *collective);

/* A message that no entry stands for; each time is on its rank's clock. */
typedef struct {
    uint32_t from; /* FT_NONE while that side is unknown */
    uint32_t to;
    int64_t sent_ns;
    int64_t arrived_ns;
} ft_exchange;

/* Sets each clock's offset and drift, moves every entry to the common clock, and sets the
 * elapsed time. Afterwards no message arrives before it is sent. */
void ft_align_clocks(ft_recording *recording, const ft_exchange *exchanges, size_t exchange_count);

/* A reading of a rank's clock as a time of the profile. */
int64_t ft_aligned_ns(const ft_recording *recording, uint32_t rank, int64_t time_ns);

void ft_find_steps(ft_recording *recording);
/* Adds steps of equal length to the part of the run for which all ranks have only sums. */
void ft_cut_windows(ft_recording *recording);

/* Writes a row of `fragments`. `fragment->group` is the recording's; `name` may be NULL. */
void ft_store_fragment(ft_table *table, uint32_t id, const ft_graph_fragment *fragment,
                       int64_t end_ns, const char *name);

/* Writes the graph's tables. `groups` holds the recording's group for each of the graph's. */
void ft_store_graph(const ft_recording *recording, const uint32_t *groups, ft_writer *writer);

/* Fails with the reason for the recording's `failed`. */
int ft_fail_merge(const char *path, ft_error *error);

/* Runs the stages from the steps on, and writes the profile. */
int ft_store_recording(ft_recording *recording, const char *path, ft_error *error);

#endif
