/* The fragments on one rank: how they come (spawned here, placed by a hint, or migrated), wait for
 * their inputs, become ready, and leave for another rank. */
#ifndef FRAGTUNE_RUNTIME_CORE_FRAGMENTS_H
#define FRAGTUNE_RUNTIME_CORE_FRAGMENTS_H

#include "runtime/core/data.h"
#include "runtime/core/followers.h"
#include "runtime/core/ready.h"

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    ft_kernel_groups *groups;
    ft_directory *directory;
    ft_pool pool;
    ft_ready ready;
    ft_followers followers;
    size_t waiting_count;
    double queued_bytes; /* the sum over the ready fragments */
    /* Ready fragments that back-pressure has set aside, oldest first. */
    ft_pending *first_held;
    ft_pending *last_held;
    ft_pending *last_returned; /* of those held again since the last release */
    size_t release_count;      /* how many to make ready next */
    uint64_t spawned_count;
} ft_fragments;

/* Fails the phase if not. */
bool ft_key_is_valid(ft_context *context, const ft_key *key);

/* As ft_core_spawn. `owner` is that of the spawning fragment, or else this rank. */
uint64_t ft_fragments_spawn(ft_fragments *fragments, const ft_spawn *spawn, int owner);
void ft_fragments_receive(ft_fragments *fragments, const ft_record *record);

/* If the datum is present, its waiters go on to their next missing input, or become ready. */
void ft_fragments_wake(ft_fragments *fragments, ft_datum *datum);

/* Lets all followers start here, so that a diagnosis sees what they wait for. */
void ft_fragments_settle_followers(ft_fragments *fragments);

/* Takes the fragment to run next out of the ready ones; NULL if there is none. */
ft_pending *ft_fragments_take_next(ft_fragments *fragments);

/* Applies back-pressure in both directions: answers senders, and releases held fragments.
 * Returns when an answer that it has put off is due, or FT_NEVER. */
int64_t ft_fragments_regulate(ft_fragments *fragments, bool is_running);

/* Sends a ready fragment to `rank`, with the inputs that it lacks there, and frees it here. */
void ft_fragments_migrate(ft_fragments *fragments, ft_pending *fragment, int rank, double weight_s);

void ft_fragments_free(ft_fragments *fragments, ft_pending *fragment);

/* Calls `visit` on the waiting fragments, and the ready and held ones if asked, until it returns
 * true. Returns that fragment, or NULL. The visitor may free the one that it is given. */
ft_pending *ft_fragments_find(const ft_fragments *fragments, bool with_ready,
                              bool (*visit)(ft_pending *fragment, void *argument), void *argument);

/* A waiting or ready fragment that reads, or writes, the datum; or NULL. */
ft_pending *ft_fragments_find_user(const ft_fragments *fragments, const ft_datum *datum,
                                   bool writes);

/* Frees all fragments and data. None may be running. */
void ft_fragments_clear(ft_fragments *fragments);

#endif
