/* Policies decide which rank should give work to which. One instance runs on each rank; it sees its
 * own rank's load, exchanges notes with its peers, and issues orders. The core carries the
 * orders out: it picks the fragments, checks the gain of each, and streams them. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_POLICY_H
#define FRAGTUNE_RUNTIME_BALANCE_POLICY_H

#include "runtime/balance/plan.h"

#define FT_NEVER INT64_MAX

enum {
    FT_NO_RANK = -1,
    FT_SUMMARY_LOTS = 8
};

/* A rank's load. Work that an order has promised counts on its receiver, wherever it still is. */
typedef struct {
    double load_s;
    double movable_s;
    uint64_t ready_count;
    bool starving;      /* a worker is free, and nothing is ready */
    int supplier;       /* a rank that is serving an order to this one, or FT_NO_RANK */
    uint32_t answers;   /* counts the times that a donor has answered this rank */
    double quiet_s;     /* if its work will be done within this time, balancing does not pay */
    int64_t ordered_ns; /* over the orders that it has heard of: amounts in, less amounts out */
} ft_standing;

typedef struct {
    int32_t donor;
    int32_t receiver;
    int64_t amount_ns; /* whole, so that sums of orders compare exactly */
    double backlog_s;  /* how long the receiver can go on without it */
} ft_order;

typedef struct {
    ft_reason reason;
    int from;
    int to;
    uint32_t fragment_count;
    double amount_s;
    double from_load_s;
    double to_load_s;
    double total_load_s;
} ft_decision;

/* What a policy may ask of its rank. The host outlives the policy. */
typedef struct {
    void *context;
    int rank;
    int rank_count;
    const ft_settings *settings;
    double latency_s;
    uint64_t seed;
    /* Sums up the movable fragments in at most FT_SUMMARY_LOTS lots, and returns how many. */
    size_t (*summarize)(void *context, ft_lot *lots);
    /* Sends a note to another rank's policy. */
    void (*tell)(void *context, int rank, const void *note, size_t size);
    void (*order)(void *context, const ft_order *order);
    void (*out_of_memory)(void *context);
    /* These only feed the recording and the counters. */
    void (*reported)(void *context, const ft_standing *standing);
    void (*decided)(void *context, const ft_decision *decision);
    void (*planned)(void *context, const ft_plan *plan);
    void (*idled)(void *context, double rank_seconds, double total_load_s);
} ft_policy_host;

/* The phase cannot end while a policy other than rank 0's has a deadline, or while notes keep
 * coming, so a policy falls silent once no rank has work. */
typedef struct {
    void *(*create)(const ft_policy_host *host); /* NULL when out of memory */
    void (*destroy)(void *policy);
    /* Only inside a wait. Returns when to poll again if nothing changes, or FT_NEVER. */
    int64_t (*poll)(void *policy, int64_t now_ns, const ft_standing *standing);
    /* Notes may overtake each other, and may come before the wait. They are aligned to 8 bytes. */
    void (*receive)(void *policy, int64_t now_ns, int source, const void *note);
    void (*end_phase)(void *policy, int64_t now_ns);
} ft_policy;

extern const ft_policy ft_central_policy;
extern const ft_policy ft_decentral_policy;

/* Differences in load that are too small to be worth a message. */
static inline double ft_negligible_load_s(double latency_s)
{
    return 50e-6 + 4 * latency_s;
}

/* Seconds as nanoseconds, capped at about 11 days so that sums of estimates cannot overflow. */
static inline int64_t ft_capped_ns(double seconds)
{
    return (int64_t)((seconds < 1e6 ? seconds : 1e6) * 1e9);
}

#endif
