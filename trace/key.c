#include "trace/key.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"

/* Traces store these ids, so the function (32-bit FNV-1a) is fixed. */
uint32_t ft_name_id(const char *text)
{
    uint32_t id = UINT32_C(2166136261);
    for (size_t i = 0; i + 1 < FT_NAME_CAPACITY && text[i]; i++) {
        id = (id ^ (unsigned char)text[i]) * UINT32_C(16777619);
    }
    return id ? id : 1;
}

uint64_t ft_key_digest(const ft_key *key)
{
    uint64_t digest = ft_hash_mix((uint64_t)key->name << 16 | key->index_count);
    if (key->has_home) {
        digest = ft_hash_mix(~digest + (uint64_t)key->home);
    }
    for (size_t i = 0; i < key->index_count && i < FT_KEY_MAX_INDICES; i++) {
        digest = ft_hash_mix(digest + (uint64_t)key->index[i]);
    }
    return digest ? digest : 1;
}

const char *ft_key_format(const ft_key *key, const char *name, char *text, size_t capacity)
{
    size_t length = (size_t)snprintf(text, capacity, "%s", name);
    for (size_t i = 0; i < key->index_count && i < FT_KEY_MAX_INDICES && length < capacity; i++) {
        length +=
            (size_t)snprintf(text + length, capacity - length, "[%" PRId64 "]", key->index[i]);
    }
    return text;
}

void ft_key_parse(const char *text, ft_key *key)
{
    char name[FT_KEY_TEXT_CAPACITY];
    snprintf(name, sizeof name, "%s", text);
    *key = (ft_key){0};
    for (char *open = NULL; key->index_count < FT_KEY_MAX_INDICES && (open = strrchr(name, '['));) {
        char *end = NULL;
        int64_t index = strtoll(open + 1, &end, 10);
        if (end == open + 1 || strcmp(end, "]") != 0) {
            break;
        }
        memmove(key->index + 1, key->index, key->index_count++ * sizeof index);
        key->index[0] = index;
        *open = '\0';
    }
    key->name = ft_name_id(name);
}
