#include "common/id_map.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"

enum {
    FIRST_CAPACITY = 8
};

static size_t first_slot(const ft_id_map *map, uint64_t key)
{
    return (size_t)ft_hash_mix(key) & (map->capacity - 1);
}

/* The slot that holds the key, or the free one where it belongs. */
static ft_id_entry *probe(const ft_id_map *map, uint64_t key)
{
    size_t slot = first_slot(map, key);
    while (map->slots[slot].key != 0 && map->slots[slot].key != key) {
        slot = (slot + 1) & (map->capacity - 1);
    }
    return &map->slots[slot];
}

static int grow(ft_id_map *map)
{
    ft_id_map grown = *map;
    grown.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots) {
        return -1;
    }
    for (size_t slot = 0; slot < map->capacity; slot++) {
        if (map->slots[slot].key != 0) {
            *probe(&grown, map->slots[slot].key) = map->slots[slot];
        }
    }
    free(map->slots);
    *map = grown;
    return 0;
}

uint64_t *ft_id_map_find(const ft_id_map *map, uint64_t key)
{
    if (key == 0) {
        return map->has_zero_key ? (uint64_t *)&map->zero_key_value : NULL;
    }
    if (map->capacity == 0) {
        return NULL;
    }
    ft_id_entry *entry = probe(map, key);
    return entry->key == key ? &entry->value : NULL;
}

int ft_id_map_put(ft_id_map *map, uint64_t key, uint64_t value)
{
    uint64_t *known = ft_id_map_find(map, key);
    if (known) {
        *known = value;
        return 0;
    }
    if (key == 0) {
        map->has_zero_key = true;
        map->zero_key_value = value;
    } else {
        if ((map->count + 1) * 4 > map->capacity * 3 && grow(map) != 0) {
            return -1;
        }
        *probe(map, key) = (ft_id_entry){key, value};
    }
    map->count++;
    return 0;
}

/* Shifts later entries back into the hole, so that removals leave no marks to slow searches. */
static void close_hole(ft_id_map *map, size_t hole)
{
    size_t mask = map->capacity - 1;
    for (size_t slot = (hole + 1) & mask; map->slots[slot].key != 0; slot = (slot + 1) & mask) {
        size_t displacement = (slot - first_slot(map, map->slots[slot].key)) & mask;
        if (displacement >= ((slot - hole) & mask)) {
            map->slots[hole] = map->slots[slot];
            hole = slot;
        }
    }
    map->slots[hole].key = 0;
}

bool ft_id_map_remove(ft_id_map *map, uint64_t key)
{
    if (!ft_id_map_find(map, key)) {
        return false;
    }
    if (key == 0) {
        map->has_zero_key = false;
    } else {
        close_hole(map, (size_t)(probe(map, key) - map->slots));
    }
    map->count--;
    return true;
}

bool ft_id_map_next(const ft_id_map *map, size_t *cursor, ft_id_entry *entry)
{
    while (*cursor < map->capacity) {
        *entry = map->slots[(*cursor)++];
        if (entry->key != 0) {
            return true;
        }
    }
    if (*cursor == map->capacity && map->has_zero_key) {
        (*cursor)++;
        *entry = (ft_id_entry){0, map->zero_key_value};
        return true;
    }
    return false;
}

void ft_id_map_clear(ft_id_map *map)
{
    if (map->slots) {
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    }
    map->count = 0;
    map->has_zero_key = false;
}

void ft_id_map_free(ft_id_map *map)
{
    free(map->slots);
    *map = (ft_id_map){0};
}
