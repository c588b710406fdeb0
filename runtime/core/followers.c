#include "runtime/core/followers.h"

#include "runtime/core/spawn_record.h"

int ft_known_origin(const ft_context *context, const ft_datum *datum)
{
    /* A reader of spent data fails wherever it starts. */
    if (datum->flags & (FT_DATUM_ORIGIN | FT_DATUM_SPENT)) {
        return context->config.rank;
    }
    return datum->flags & (FT_DATUM_PRESENT | FT_DATUM_PUBLISHED) ? datum->origin : FT_NO_RANK;
}

static ft_following *list_of(ft_followers *followers, ft_datum *datum)
{
    size_t count = followers->lists.count;
    if (datum->flags & FT_DATUM_FOLLOWED) {
        return &followers->lists.items[*ft_id_map_find(&followers->list_of, (uintptr_t)datum)];
    }
    if (ft_array_reserve(&followers->lists, count + 1) != 0 ||
        ft_id_map_put(&followers->list_of, (uintptr_t)datum, count) != 0) {
        return NULL;
    }
    datum->flags |= FT_DATUM_FOLLOWED;
    followers->lists.items[followers->lists.count++] = (ft_following){.datum = datum};
    return &followers->lists.items[count];
}

bool ft_followers_park(ft_followers *followers, ft_datum *datum, const ft_spawn *spawn, uint64_t id)
{
    ft_follower *follower = calloc(1, offsetof(ft_follower, record) + ft_spawn_record_size(spawn));
    ft_following *list = follower ? list_of(followers, datum) : NULL;
    if (!list) {
        free(follower);
        return false;
    }
    ft_spawn_record_write(&follower->record, spawn, id);
    *(list->first ? &list->last->next : &list->first) = follower;
    list->last = follower;
    return true;
}

ft_follower *ft_followers_take(ft_followers *followers, ft_datum *datum)
{
    uint64_t index = *ft_id_map_find(&followers->list_of, (uintptr_t)datum);
    ft_following *list = &followers->lists.items[index];
    ft_follower *first = list->first;
    *list = followers->lists.items[--followers->lists.count];
    *ft_id_map_find(&followers->list_of, (uintptr_t)list->datum) = index;
    ft_id_map_remove(&followers->list_of, (uintptr_t)datum);
    datum->flags &= ~(uint32_t)FT_DATUM_FOLLOWED;
    return first;
}

void ft_followers_clear(ft_followers *followers)
{
    for (size_t i = 0; i < followers->lists.count; i++) {
        for (ft_follower *next, *each = followers->lists.items[i].first; each; each = next) {
            next = each->next;
            free(each);
        }
    }
    ft_array_free(&followers->lists);
    ft_id_map_free(&followers->list_of);
}
