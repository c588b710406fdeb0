/* The gain check: whether moving one ready fragment makes it finish sooner, all costs counted. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_GAIN_H
#define FRAGTUNE_RUNTIME_BALANCE_GAIN_H

#include <stdbool.h>

/* All times run from now. */
typedef struct {
    double weight_s;
    double offspring_s;   /* a guess of the work that it will spawn, which moves with it */
    double lacking_bytes; /* of its inputs, those that the receiver does not hold */
    double shared_bytes;  /* the same, each input divided among the fragments that will share it */
    double return_bytes;  /* its outputs, which are taken to come back */
    double donor_start_s; /* when the donor would start it, after all its other work */
    double receiver_start_s;
    double receiver_slowness; /* its seconds for one of the donor's */
    double link_queue_s;      /* until the link has carried what is already on its way */
    double lateness_s;        /* by which recent transfers have outlasted such an estimate */
    double latency_s;
    double bandwidth_bytes_per_s;
} ft_prospect;

/* When the receiver could start it. */
double ft_prospect_start_s(const ft_prospect *prospect);

bool ft_prospect_gains(const ft_prospect *prospect);

/* Whether a fragment takes longer to run than to send off, which the donor pays for in any case. */
bool ft_worth_sending(double weight_s, double bytes, double bandwidth_bytes_per_s);

#endif
