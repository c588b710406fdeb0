#include "runtime/blocks/post.h"

#include <limits.h>
#include <string.h>

static ft_post_parcel *parcel_of(ft_post *post, int rank)
{
    return ft_keyed_at(post, (uint64_t)rank, (ft_post_parcel){.rank = rank});
}

void *ft_post_add(ft_post *post, int rank, size_t size_bytes)
{
    ft_post_parcel *parcel = parcel_of(post, rank);
    size_t units = ft_post_units(size_bytes);
    if (!parcel || units > INT_MAX - parcel->units.count ||
        ft_array_reserve(&parcel->units, parcel->units.count + FT_MAX(units, 1)) != 0) {
        return NULL;
    }
    ft_post_unit *room = parcel->units.items + parcel->units.count;
    parcel->units.count += units;
    room[units > 0 ? units - 1 : 0] = (ft_post_unit){0};
    return room;
}

int ft_post_put(ft_post *post, int rank, const void *bytes, size_t size_bytes)
{
    void *room = ft_post_add(post, rank, size_bytes);
    if (room && size_bytes > 0) {
        memcpy(room, bytes, size_bytes);
    }
    return room ? 0 : -1;
}

int ft_post_pass(ft_post *from, ft_post *to, int rank)
{
    const uint64_t *index = ft_id_map_find(&from->by_key, (uint64_t)rank);
    if (!index || from->items[*index].units.count == 0) {
        return 0;
    }
    ft_post_parcel *source = &from->items[*index];
    ft_post_parcel *target = parcel_of(to, rank);
    if (!target) {
        return -1;
    }
    if (target->units.count > 0) {
        return ft_post_put(to, rank, source->units.items,
                           source->units.count * sizeof(ft_post_unit));
    }
    ft_post_parcel empty = *target;
    *target = *source;
    *source = empty;
    return 0;
}

void ft_post_clear(ft_post *post)
{
    enum {
        MOST_IDLE_ROUNDS = 16
    };
    for (size_t i = 0; i < post->count; i++) {
        ft_post_parcel *parcel = &post->items[i];
        bool is_idle = parcel->units.count < parcel->units.capacity / 8;
        parcel->idle_rounds = is_idle ? parcel->idle_rounds + 1 : 0;
        if (parcel->idle_rounds > MOST_IDLE_ROUNDS) {
            ft_array_free(&parcel->units);
        }
        parcel->units.count = 0;
    }
}

void ft_post_free(ft_post *post)
{
    for (size_t i = 0; i < post->count; i++) {
        ft_array_free(&post->items[i].units);
    }
    ft_keyed_free(post);
}
