#include "runtime/core/store.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "runtime/core/records.h"

enum {
    FIRST_BUCKETS = 64,
    KEPT_BUCKETS = 1 << 16, /* an empty table larger than this is given back */
    /* Names that differ only in these low bits of their last index share a home and a stretch of
     * buckets: programs walk through them in order, so that saves messages and cache misses. */
    RUN_BITS = 3,
};

static uint32_t hash_of(const ft_key *key)
{
    uint64_t hash = (uint64_t)key->name << 8 | key->index_count;
    uint64_t last = 0;
    for (size_t i = 0; i < key->index_count; i++) {
        hash = (hash + last) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
        last = (uint64_t)key->index[i];
    }
    hash =
        ft_hash_mix(hash + (last >> RUN_BITS) + (key->has_home ? ~(uint64_t)key->home << 40 : 0));
    return (uint32_t)hash ^ (uint32_t)(last & ((1U << RUN_BITS) - 1));
}

static int home_of(const ft_context *context, const ft_key *key, uint32_t hash)
{
    if (key->has_home) {
        return ft_hint_rank(key->home, context->config.rank_count);
    }
    uint64_t fraction = hash >> RUN_BITS << RUN_BITS;
    return (int)(fraction * (uint64_t)context->config.rank_count >> 32);
}

int ft_datum_home(const ft_context *context, const ft_datum *datum)
{
    return home_of(context, &datum->key, datum->hash);
}

static bool is_at_home(const ft_store *store, const ft_datum *datum)
{
    return ft_datum_home(store->context, datum) == store->context->config.rank;
}

static bool same_key(const ft_key *left, const ft_key *right)
{
    if (left->name != right->name || left->index_count != right->index_count ||
        !left->has_home != !right->has_home || (left->has_home && left->home != right->home)) {
        return false;
    }
    for (size_t i = 0; i < left->index_count; i++) {
        if (left->index[i] != right->index[i]) {
            return false;
        }
    }
    return true;
}

static void copy_key(ft_key *to, const ft_key *from)
{
    to->name = from->name;
    to->index_count = from->index_count;
    to->has_home = from->has_home != 0;
    to->home = from->has_home ? from->home : 0;
    for (size_t i = 0; i < from->index_count; i++) {
        to->index[i] = from->index[i];
    }
}

ft_key ft_key_copy(const ft_key *key)
{
    ft_key whole = {0};
    copy_key(&whole, key);
    return whole;
}

static size_t entry_size(const ft_key *key)
{
    return offsetof(ft_datum, key) + ft_key_size(key);
}

static ft_datum **bucket_of(const ft_store *store, uint32_t hash)
{
    return &store->buckets[hash & (store->bucket_count - 1)];
}

static ft_datum *find(const ft_store *store, const ft_key *key, uint32_t hash)
{
    ft_datum *datum = store->bucket_count > 0 ? *bucket_of(store, hash) : NULL;
    while (datum && (datum->hash != hash || !same_key(&datum->key, key))) {
        datum = datum->next;
    }
    return datum;
}

static void insert(ft_store *store, ft_datum *datum)
{
    ft_datum **bucket = bucket_of(store, datum->hash);
    datum->next = *bucket;
    *bucket = datum;
}

static bool grow(ft_store *store)
{
    ft_store old = *store;
    size_t bucket_count = old.bucket_count > 0 ? 4 * old.bucket_count : FIRST_BUCKETS;
    ft_datum **buckets = calloc(bucket_count, sizeof(ft_datum *));
    if (!buckets) {
        return false;
    }
    store->buckets = buckets;
    store->bucket_count = bucket_count;
    for (size_t i = 0; i < old.bucket_count; i++) {
        while (old.buckets[i]) {
            ft_datum *datum = old.buckets[i];
            old.buckets[i] = datum->next;
            insert(store, datum);
        }
    }
    free((void *)old.buckets);
    return true;
}

void ft_store_list(ft_store *store, ft_datum *datum)
{
    if (!(datum->flags & FT_DATUM_LISTED)) {
        datum->flags |= FT_DATUM_LISTED;
        datum->next_listed = store->listed;
        store->listed = datum;
        store->listed_count++;
    }
}

static void restore(const ft_store *store, ft_datum *datum)
{
    if (ft_archive_find(&store->archive, &datum->key, FT_FACT_SPENT)) {
        datum->flags = FT_DATUM_SPENT | FT_DATUM_COUNTED |
                       (is_at_home(store, datum) ? FT_DATUM_PUBLISHED : 0U);
        return;
    }
    const int32_t *origin = is_at_home(store, datum)
                                ? ft_archive_find(&store->archive, &datum->key, FT_FACT_PUBLISHED)
                                : NULL;
    if (origin) {
        datum->flags = FT_DATUM_PUBLISHED;
        datum->origin = *origin;
    }
}

ft_datum *ft_store_get(ft_store *store, const ft_key *key)
{
    uint32_t hash = hash_of(key);
    ft_datum *datum = find(store, key, hash);
    if (datum) {
        return datum;
    }
    if (store->context->counters.data_entries < store->bucket_count || grow(store)) {
        datum = ft_pool_take(&store->pool, entry_size(key));
    }
    if (!datum) {
        ft_fail_for_memory(store->context);
        return NULL;
    }
    memset(datum, 0, offsetof(ft_datum, key));
    copy_key(&datum->key, key);
    datum->hash = hash;
    if (store->archive.lines.count > 0) {
        restore(store, datum);
    }
    insert(store, datum);
    ft_store_list(store, datum);
    store->context->counters.data_entries++;
    return datum;
}

static void free_entry(ft_store *store, ft_datum *datum)
{
    if (datum->flags & FT_DATUM_PRESENT) {
        ft_payload_release(store->context, datum->payload);
    }
    ft_rank_set_clear(&datum->holders);
    ft_rank_set_clear(&datum->subscribers);
    ft_pool_give(&store->pool, datum, entry_size(&datum->key));
    store->context->counters.data_entries--;
}

static void remove_entry(ft_store *store, ft_datum *datum)
{
    ft_datum **link = bucket_of(store, datum->hash);
    while (*link != datum) {
        link = &(*link)->next;
    }
    *link = datum->next;
    free_entry(store, datum);
}

/* ---- Archiving ---- */

static bool is_finished(const ft_store *store, const ft_datum *datum)
{
    if (datum->users > 0 || !ft_rank_set_is_empty(datum->subscribers) ||
        datum->flags &
            (FT_DATUM_PRESENT | FT_DATUM_EXPECTED | FT_DATUM_DROPPED | FT_DATUM_CLAIMED)) {
        return false;
    }
    if (datum->flags & FT_DATUM_SPENT) {
        return datum->flags & FT_DATUM_PUBLISHED || !is_at_home(store, datum);
    }
    /* An entry with no state at all is left by a producer that has moved away. */
    return (datum->flags & ~(uint32_t)(FT_DATUM_PUBLISHED | FT_DATUM_COUNTED |
                                       FT_DATUM_READ_ONCE)) == FT_DATUM_LISTED;
}

static bool has_home_here(const void *context, const ft_key *key)
{
    return home_of(context, key, hash_of(key)) == ((const ft_context *)context)->config.rank;
}

/* Goes by how the name's indices change from this entry to a much newer one. */
static bool choose_axis(ft_store *store, const ft_datum *oldest)
{
    enum {
        MOST_COMPARED = 4096
    };
    const ft_datum *newest = oldest;
    const ft_datum *other = oldest;
    for (int i = 0; other && i < MOST_COMPARED; i++, other = other->next_listed) {
        if (other->key.name == oldest->key.name &&
            other->key.index_count == oldest->key.index_count) {
            newest = other;
        }
    }
    return ft_archive_choose_axis(&store->archive, &oldest->key, &newest->key);
}

static bool archive(ft_store *store, const ft_datum *datum)
{
    if (!ft_archive_has_axis(&store->archive, &datum->key) && !choose_axis(store, datum)) {
        return false;
    }
    /* A spent name's publication is added too, so that it leaves no hole in a range. */
    return (!(datum->flags & FT_DATUM_SPENT) ||
            ft_archive_add(&store->archive, &datum->key, FT_FACT_SPENT, 0, NULL, NULL)) &&
           (!(datum->flags & FT_DATUM_PUBLISHED) || datum->flags & FT_DATUM_ORIGIN ||
            ft_archive_add(&store->archive, &datum->key, FT_FACT_PUBLISHED, datum->origin,
                           has_home_here, store->context));
}

void ft_store_compact(ft_store *store)
{
    if (store->listed_count < store->context->config.archive_names + 2 * store->unfinished_count) {
        return;
    }
    ft_datum *oldest = NULL;
    while (store->listed) {
        ft_datum *datum = store->listed;
        store->listed = datum->next_listed;
        datum->next_listed = oldest;
        oldest = datum;
    }
    store->listed_count = 0;
    while (oldest) {
        ft_datum *datum = oldest;
        oldest = datum->next_listed;
        /* A name with no index has no series to join. */
        if (datum->key.index_count > 0 && is_finished(store, datum)) {
            if (archive(store, datum)) {
                remove_entry(store, datum);
                continue;
            }
            ft_fail_for_memory(store->context);
        }
        datum->flags &= ~(uint32_t)FT_DATUM_LISTED;
        ft_store_list(store, datum);
    }
    store->unfinished_count = store->listed_count;
}

/* ---- The end of a phase ---- */

static void forget_phase(ft_store *store)
{
    store->listed_count = store->unfinished_count = 0;
    if (store->archive.axis_of.capacity > 0) {
        ft_archive_clear(&store->archive);
    }
}

static void free_buckets(ft_store *store)
{
    free((void *)store->buckets);
    store->buckets = NULL;
    store->bucket_count = 0;
    store->listed = NULL;
}

void ft_store_sweep(ft_store *store)
{
    while (store->listed) {
        ft_datum *datum = store->listed;
        store->listed = datum->next_listed;
        if ((datum->flags & (FT_DATUM_KEPT | FT_DATUM_SPENT | FT_DATUM_DROPPED)) == FT_DATUM_KEPT) {
            datum->flags &= ~(uint32_t)(FT_DATUM_LISTED | FT_DATUM_REQUESTED);
            continue;
        }
        remove_entry(store, datum);
    }
    forget_phase(store);
    if (store->context->counters.data_entries == 0 && store->bucket_count > KEPT_BUCKETS) {
        free_buckets(store);
    }
    ft_pool_trim(&store->pool, FT_POOL_KEPT_BYTES);
}

void ft_store_clear(ft_store *store)
{
    for (size_t i = 0; i < store->bucket_count; i++) {
        while (store->buckets[i]) {
            ft_datum *datum = store->buckets[i];
            store->buckets[i] = datum->next;
            free_entry(store, datum);
        }
    }
    free_buckets(store);
    forget_phase(store);
    ft_pool_trim(&store->pool, 0);
}
