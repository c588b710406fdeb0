/* A hash map from any 64-bit key to a 64-bit value. A zeroed map is empty and ready for use. */
#ifndef FRAGTUNE_COMMON_ID_MAP_H
#define FRAGTUNE_COMMON_ID_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ft_id_entry {
    uint64_t key;
    uint64_t value;
} ft_id_entry;

typedef struct ft_id_map {
    ft_id_entry *slots; /* key 0 marks a free slot, so that key has the fields below */
    size_t capacity;    /* zero or a power of two */
    size_t count;
    bool has_zero_key;
    uint64_t zero_key_value;
} ft_id_map;

/* The key's value, or NULL. The pointer is good until the map next changes. */
uint64_t *ft_id_map_find(const ft_id_map *map, uint64_t key);

/* Adds the key or replaces its value. Returns -1, with the map unchanged, when out of memory. */
int ft_id_map_put(ft_id_map *map, uint64_t key, uint64_t value);

/* Returns whether the key was there. */
bool ft_id_map_remove(ft_id_map *map, uint64_t key);

/* Visits the entries in no set order: start with `*cursor` 0, and do not change the map. */
bool ft_id_map_next(const ft_id_map *map, size_t *cursor, ft_id_entry *entry);

/* Empties the map but keeps its storage. */
void ft_id_map_clear(ft_id_map *map);

void ft_id_map_free(ft_id_map *map);

#endif
