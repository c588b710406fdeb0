#include "runtime/core/readers.h"

#include "common/array.h"
#include "common/hash.h"

enum {
    LEAST_CREDIT = 2, /* one read makes no pattern */
    MOST_CREDIT = 8,
    /* How far from the latest read an index may lie. News of reads comes a step or two late. */
    REACH = 3,
    /* Most series are never seen again. Starting afresh costs the others two late copies each. */
    MOST_ENTRIES = 1 << 15,
};

/* One rank's reads of one series, as a value of the map. */
typedef union {
    struct {
        uint32_t latest_index; /* its low bits */
        uint32_t rank : 24;
        uint32_t credit : 7;
        uint32_t is_served : 1; /* a copy has gone ahead since its latest read */
    };
    uint64_t bits;
} reader;

static bool is_near(reader known, int64_t index)
{
    return (uint32_t)index - known.latest_index + REACH <= 2 * REACH;
}

static uint64_t name_bit(const ft_key *key)
{
    return UINT64_C(1) << key->name % 64;
}

static uint64_t series_of(const ft_key *key, size_t free_index)
{
    uint64_t hash = (uint64_t)key->name << 8 | free_index;
    for (size_t i = 0; i < key->index_count; i++) {
        hash = i == free_index ? hash : ft_hash_combine(hash, (uint64_t)key->index[i]);
    }
    return hash * FT_SERIES_READERS;
}

static bool add_credit(ft_readers *readers, uint64_t series, int64_t index, int rank)
{
    reader added = {{(uint32_t)index, (uint32_t)rank & 0xffffff, 1, 0}};
    uint64_t *weakest = NULL;
    for (uint64_t slot = 0; slot < FT_SERIES_READERS; slot++) {
        uint64_t *entry = ft_id_map_find(&readers->credits, series + slot);
        if (!entry) {
            return ft_id_map_put(&readers->credits, series + slot, added.bits) == 0;
        }
        const reader known = {.bits = *entry};
        if (known.rank == added.rank) {
            added.credit =
                is_near(known, index) ? FT_MIN(known.credit + 1U, MOST_CREDIT) & 0x7f : 1;
            *entry = added.bits;
            return true;
        }
        weakest = known.credit < LEAST_CREDIT || !is_near(known, index) ? entry : weakest;
    }
    if (weakest) {
        *weakest = added.bits;
    }
    return true;
}

static bool was_predicted(const ft_readers *readers, uint64_t series, int64_t index, int rank)
{
    const uint64_t *entry = NULL;
    for (uint64_t slot = 0;
         slot < FT_SERIES_READERS && (entry = ft_id_map_find(&readers->credits, series + slot));
         slot++) {
        const reader known = {.bits = *entry};
        if (known.rank == rank) {
            return known.is_served && is_near(known, index);
        }
    }
    return false;
}

bool ft_readers_note(ft_readers *readers, const ft_key *key, int rank)
{
    if (readers->credits.count >= MOST_ENTRIES) {
        ft_id_map_clear(&readers->credits);
        readers->names = 0;
    }
    readers->names |= name_bit(key);
    /* A read that one series explains says nothing of the others. */
    for (size_t i = key->index_count; i-- > 0;) {
        uint64_t series = series_of(key, i);
        if (was_predicted(readers, series, key->index[i], rank)) {
            return add_credit(readers, series, key->index[i], rank);
        }
    }
    for (size_t i = 0; i < key->index_count; i++) {
        if (!add_credit(readers, series_of(key, i), key->index[i], rank)) {
            return false;
        }
    }
    return true;
}

size_t ft_readers_predict(ft_readers *readers, const ft_key *key, int *ranks)
{
    size_t count = 0;
    for (size_t i = 0; readers->names & name_bit(key) && i < key->index_count; i++) {
        uint64_t series = series_of(key, i);
        for (uint64_t slot = 0; slot < FT_SERIES_READERS; slot++) {
            uint64_t *entry = ft_id_map_find(&readers->credits, series + slot);
            if (!entry) {
                break;
            }
            reader known = {.bits = *entry};
            if (known.credit >= LEAST_CREDIT && is_near(known, key->index[i])) {
                known.credit--;
                known.is_served = 1;
                *entry = known.bits;
                ranks[count++] = known.rank;
            }
        }
    }
    return count;
}
