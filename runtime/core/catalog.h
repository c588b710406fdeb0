/* The names of groups and data. Ranks exchange only their ids. Each rank tells the coordinator the
 * names that it registers, so that the coordinator can word any failure. */
#ifndef FRAGTUNE_RUNTIME_CORE_CATALOG_H
#define FRAGTUNE_RUNTIME_CORE_CATALOG_H

#include "common/array.h"
#include "common/id_map.h"
#include "common/rank_set.h"
#include "runtime/core/group.h"
#include "runtime/core/outbox.h"

enum {
    FT_NAME_OF_KERNEL = 1,
    FT_NAME_OF_MAP = 2,
    FT_NAME_OF_DATA = 4,
    FT_NAME_OF_HOMED_DATA = 8,
};

typedef struct {
    char *text;
    uint32_t id;
    uint32_t uses;           /* what this rank has registered it as */
    uint32_t announced_uses; /* and has told the coordinator of */
    uint32_t heard_uses;     /* on the coordinator: what any rank has registered it as */
    ft_rank_set registrants; /* likewise: the ranks that have it as a kernel */
} ft_catalog_entry;

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    ft_kernel_groups *groups;
    FT_ARRAY(ft_catalog_entry) entries;
    ft_id_map entry_of;
    size_t announced_count; /* the entries before this have nothing to announce */
    uint64_t kernel_digest;
} ft_catalog;

/* Returns the name's id; 0, and the phase has failed, when out of memory. */
uint32_t ft_catalog_register(ft_catalog *catalog, const char *text, uint32_t use);

/* Tells the coordinator of new names; false when out of memory. */
bool ft_catalog_announce(ft_catalog *catalog);
void ft_catalog_receive(ft_catalog *catalog, const ft_record *record);

/* A name's text, or "?". */
const char *ft_catalog_text(const ft_catalog *catalog, uint32_t id);

/* On the coordinator: whether any rank has given a home to data of this name. */
bool ft_catalog_has_homes(const ft_catalog *catalog, uint32_t id);

/* On the coordinator: a kernel that some ranks have and others lack, or NULL. */
const char *ft_catalog_find_uneven(const ft_catalog *catalog, int *having_rank, int *lacking_rank);

void ft_catalog_free(ft_catalog *catalog);

#endif
