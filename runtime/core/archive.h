/* What remains to be known of data that this rank is done with: that it is spent, or on its home,
 * who wrote it. That is enough to find a second write or a read too many.
 *
 * Programs count through their indices, so the archive holds ranges along one index of each name,
 * and takes next to no room for a long series. */
#ifndef FRAGTUNE_RUNTIME_CORE_ARCHIVE_H
#define FRAGTUNE_RUNTIME_CORE_ARCHIVE_H

#include "common/array.h"
#include "common/id_map.h"
#include "trace/key.h"

typedef enum {
    FT_FACT_SPENT,
    FT_FACT_PUBLISHED
} ft_fact;

/* Start from {0}. */
typedef struct {
    ft_id_map axis_of; /* by name and index count */
    ft_id_map line_of;
    FT_ARRAY(struct ft_archive_line *) lines;
} ft_archive;

/* Whether a name could ever have the fact here. A range may span those that cannot. */
typedef bool ft_fact_applies(const void *context, const ft_key *key);

/* Until it has one, a name's ranges run along the index in which these two differ most, and those
 * that keep step with it. False when out of memory. */
bool ft_archive_choose_axis(ft_archive *archive, const ft_key *oldest, const ft_key *newest);
bool ft_archive_has_axis(const ft_archive *archive, const ft_key *key);

/* The name must have an axis. `applies` may be NULL. False when out of memory. */
bool ft_archive_add(ft_archive *archive, const ft_key *key, ft_fact fact, int32_t value,
                    ft_fact_applies *applies, const void *context);

/* The value that was added with the fact, or NULL. */
const int32_t *ft_archive_find(const ft_archive *archive, const ft_key *key, ft_fact fact);

void ft_archive_clear(ft_archive *archive);

#endif
