/* The taking side of an order: it asks a donor for more just before its work runs out. */
#ifndef FRAGTUNE_RUNTIME_CORE_RECEIVER_H
#define FRAGTUNE_RUNTIME_CORE_RECEIVER_H

#include "runtime/core/workers.h"

/* An open stream, as of its donor's latest grant. */
typedef struct {
    int donor;
    double remaining_s;
    double donor_load_s;
    double lead_s;
    uint32_t low_count;
    int64_t granted_ns;
} ft_supply;

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    const ft_workers *workers;
    ft_ready *ready;
    FT_ARRAY(ft_supply) supplies;
    int64_t ordered_ns; /* the sum of the orders that this phase's grants have reported */
    bool asking;        /* a pull is out */
    int asked;
    uint32_t answers;
    int64_t due_ns; /* when the fragments that have come should end, by their donors' weights */
    /* Recent fragments from other ranks: their times here, and their donors' weights. */
    double taken_s;
    double expected_s;
} ft_receiver;

void ft_receiver_take_grant(ft_receiver *receiver, const ft_record *record);

/* Lets the fragments that have moved here move on while they would end much later than their
 * donors expected: they are heavier than was thought, or wait behind one that is. */
void ft_receiver_review(ft_receiver *receiver, const ft_outlook *outlook);

/* Pulls if it is time. Returns when it will be. */
int64_t ft_receiver_poll(ft_receiver *receiver, const ft_outlook *outlook, double ready_s);

/* The donor to pull from next, or NULL. */
const ft_supply *ft_receiver_best_supply(const ft_receiver *receiver);
double ft_receiver_promised_s(const ft_receiver *receiver);

/* Learns how fast this rank is from a fragment that has moved here. */
void ft_receiver_compare(ft_receiver *receiver, double duration_s, double donor_weight_s);

void ft_receiver_end_phase(ft_receiver *receiver);

#endif
