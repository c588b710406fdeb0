#include "runtime/balance/gain.h"

#include "common/array.h"

/* What a migration costs the donor's processor: packing the fragment, taking its results, and
 * copying the bytes. A slow link does not slow the copy down. */
static const double handling_s = 2e-6;
static const double copy_bytes_per_s = 3e9;

bool ft_worth_sending(double weight_s, double bytes, double bandwidth_bytes_per_s)
{
    return weight_s > handling_s + bytes / FT_MAX(bandwidth_bytes_per_s, copy_bytes_per_s);
}

double ft_prospect_start_s(const ft_prospect *prospect)
{
    double arrival_s = prospect->link_queue_s + prospect->latency_s +
                       prospect->lacking_bytes / prospect->bandwidth_bytes_per_s;
    return FT_MAX(arrival_s, prospect->receiver_start_s);
}

bool ft_prospect_gains(const ft_prospect *prospect)
{
    double return_s =
        prospect->latency_s + prospect->return_bytes / prospect->bandwidth_bytes_per_s;
    /* Lateness counts twice: for the inputs going out, and for the results coming back. */
    double there_s = 2 * prospect->lateness_s + ft_prospect_start_s(prospect) +
                     prospect->weight_s * prospect->receiver_slowness + return_s;
    return there_s < prospect->donor_start_s + prospect->weight_s &&
           ft_worth_sending(prospect->weight_s + prospect->offspring_s,
                            prospect->shared_bytes + prospect->return_bytes,
                            prospect->bandwidth_bytes_per_s);
}
