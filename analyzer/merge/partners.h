/* The ranks that each rank regularly hears from, in a program whose ranks seldom all meet: its
 * neighbours in a halo exchange, or one member for each smaller communicator. */
#ifndef FRAGTUNE_ANALYZER_MERGE_PARTNERS_H
#define FRAGTUNE_ANALYZER_MERGE_PARTNERS_H

#include "analyzer/merge/stages.h"

typedef struct {
    uint32_t rank;
    uint32_t heard_in; /* for rounds.c: the latest round */
} ft_partner;

typedef struct {
    ft_range partners; /* sorted */
    uint32_t team;     /* the lowest of the ranks that partners connect it with */
} ft_partnered_rank;

typedef struct {
    FT_ARRAY(ft_partner) all;
    ft_partnered_rank *ranks; /* NULL if partners give no shorter steps than all ranks do */
} ft_partners;

ft_partners ft_find_partners(ft_recording *recording);
void ft_partners_free(ft_partners *partners);

static inline uint32_t ft_partner_count(const ft_partners *partners, uint32_t rank)
{
    const ft_range own = partners->ranks[rank].partners;
    return (uint32_t)(own.end - own.first);
}

/* NULL unless `other` is a partner of the rank. */
ft_partner *ft_partner_of(const ft_partners *partners, uint32_t rank, uint32_t other);

/* The member that stands for all whom the rank hears in a collective,
 * or FT_NONE if it hears none. */
uint32_t ft_speaker_of(const ft_recording *recording, const ft_collective *collective,
                       uint32_t rank);

#endif
