#include "common/names.h"

#include <string.h>

#include "common/hash.h"

/* Names that share a hash take the keys after it. Leaves `*key` at the first free one on a miss. */
static bool locate(const ft_names *names, const char *name, uint64_t *key, uint32_t *index)
{
    for (*key = ft_hash_bytes(name, strlen(name));; (*key)++) {
        const uint64_t *found = ft_id_map_find(&names->index_by_hash, *key);
        if (!found) {
            return false;
        }
        if (strcmp(names->texts.items[*found], name) == 0) {
            *index = (uint32_t)*found;
            return true;
        }
    }
}

bool ft_names_find(const ft_names *names, const char *name, uint32_t *index)
{
    uint64_t key = 0;
    return locate(names, name, &key, index);
}

int ft_names_intern(ft_names *names, const char *name, uint32_t *index)
{
    uint64_t key = 0;
    if (locate(names, name, &key, index)) {
        return 0;
    }
    size_t next = names->texts.count;
    if (next >= UINT32_MAX || ft_array_reserve(&names->texts, next + 1) != 0) {
        return -1;
    }
    char *copy = strdup(name);
    if (!copy || ft_id_map_put(&names->index_by_hash, key, next) != 0) {
        free(copy);
        return -1;
    }
    names->texts.items[names->texts.count++] = copy;
    *index = (uint32_t)next;
    return 0;
}

void ft_names_free(ft_names *names)
{
    for (size_t i = 0; i < names->texts.count; i++) {
        free(names->texts.items[i]);
    }
    ft_array_free(&names->texts);
    ft_id_map_free(&names->index_by_hash);
}
