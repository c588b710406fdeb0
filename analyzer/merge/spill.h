/* Keeps the merge's large arrays in unnamed files beside the profile, so that its memory does not
 * grow with the run. They are mapped, and a thread gives their pages back whenever the process
 * holds too many. Until ft_spill_start, and for small arrays, this is plain malloc. */
#ifndef FT_ANALYZER_MERGE_SPILL_H
#define FT_ANALYZER_MERGE_SPILL_H

#include <stddef.h>
#include <stdint.h>

/* One merge at a time may spill. Without a thread or a place for files it goes on in memory. */
void ft_spill_start(const char *profile_path, uint32_t ranks);
void ft_spill_stop(void);

/* The errno of the last file that could not be made or grown, or 0. */
int ft_spill_failure(void);

/* Zeroed storage, or NULL. */
void *ft_spill_allocate(size_t count, size_t item_size);

/* Like ft_array_grow. */
void *ft_spill_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* It takes any pointer that free does, too. */
void ft_spill_release(void *items);

#define ft_spill_push(array, ...)                                                         \
    ((array)->count == (array)->capacity &&                                               \
             ((array)->items = ft_spill_grow((array)->items, &(array)->capacity,          \
                                             (array)->count + 1, sizeof *(array)->items), \
              (array)->count == (array)->capacity)                                        \
         ? -1                                                                             \
         : ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, 0))

#define ft_spill_free(array)                                  \
    (ft_spill_release((array)->items), (array)->items = NULL, \
     (array)->count = (array)->capacity = 0)

#endif
