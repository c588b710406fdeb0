#include "runtime/core/catalog.h"

#include <stdio.h>
#include <string.h>

#include "common/hash.h"

typedef struct {
    uint32_t uses;
    char text[];
} name_record;

static ft_catalog_entry *find(const ft_catalog *catalog, uint32_t id)
{
    const uint64_t *index = ft_id_map_find(&catalog->entry_of, id);
    return index ? &catalog->entries.items[*index] : NULL;
}

static ft_catalog_entry *add(ft_catalog *catalog, uint32_t id, const char *text)
{
    size_t length = strnlen(text, FT_NAME_CAPACITY - 1);
    char *copy = calloc(length + 1, 1);
    if (!copy || ft_array_reserve(&catalog->entries, catalog->entries.count + 1) != 0 ||
        ft_id_map_put(&catalog->entry_of, id, catalog->entries.count) != 0) {
        free(copy);
        return NULL;
    }
    ft_catalog_entry *entry = &catalog->entries.items[catalog->entries.count++];
    *entry = (ft_catalog_entry){.text = memcpy(copy, text, length), .id = id};
    return entry;
}

static ft_catalog_entry *enter(ft_catalog *catalog, const char *text)
{
    uint32_t id = ft_name_id(text);
    ft_catalog_entry *entry = find(catalog, id);
    if (!entry) {
        entry = add(catalog, id, text);
    }
    if (!entry) {
        ft_fail_for_memory(catalog->context);
    } else if (strncmp(entry->text, text, FT_NAME_CAPACITY - 1) != 0) {
        char clash[FT_FAULT_TEXT_CAPACITY];
        snprintf(clash, sizeof clash, "the names %.80s and %.80s have the same hash; change one",
                 entry->text, text);
        ft_fail_saying(catalog->context, FT_FAILURE_USAGE, clash);
    }
    return entry;
}

static void observe_name(ft_catalog *catalog, ft_event_kind kind, const ft_catalog_entry *entry)
{
    ft_event_name name = {.id = entry->id, .length = (uint32_t)strlen(entry->text)};
    memcpy(name.text, entry->text, name.length);
    if (catalog->context->driver.observe) {
        ft_event event = {.name = name};
        ft_observe(catalog->context, kind, &event);
    }
}

uint32_t ft_catalog_register(ft_catalog *catalog, const char *text, uint32_t use)
{
    ft_catalog_entry *entry = enter(catalog, text);
    if (!entry || entry->uses & use) {
        return entry ? entry->id : 0;
    }
    uint32_t group_uses = FT_NAME_OF_KERNEL | FT_NAME_OF_MAP;
    bool is_group = use & group_uses;
    if (is_group) {
        ft_kernel_group *group = ft_group_get(catalog->groups, entry->id);
        if (!group) {
            return 0;
        }
        group->registered = true;
    }
    if (use == FT_NAME_OF_KERNEL) {
        catalog->kernel_digest += ft_hash_mix(entry->id);
    }
    if (!(entry->uses & (is_group ? group_uses : ~group_uses))) {
        observe_name(catalog, is_group ? FT_EVENT_GROUP_NAME : FT_EVENT_DATA_NAME, entry);
    }
    entry->uses |= use;
    catalog->announced_count =
        FT_MIN(catalog->announced_count, (size_t)(entry - catalog->entries.items));
    return entry->id;
}

static bool take_uses(ft_catalog *catalog, ft_catalog_entry *entry, uint32_t uses, int rank)
{
    entry->heard_uses |= uses;
    if (uses & FT_NAME_OF_KERNEL && ft_rank_set_add(&entry->registrants, rank) != 0) {
        ft_fail_for_memory(catalog->context);
        return false;
    }
    return true;
}

static bool announce(ft_catalog *catalog, ft_catalog_entry *entry)
{
    if (catalog->context->config.rank == FT_COORDINATOR) {
        return take_uses(catalog, entry, entry->uses, FT_COORDINATOR);
    }
    size_t size = strlen(entry->text) + 1;
    name_record *record =
        ft_outbox_add(catalog->outbox, FT_COORDINATOR, FT_RECORD_NAME, sizeof *record + size, NULL);
    if (record) {
        record->uses = entry->uses;
        memcpy(record->text, entry->text, size);
    }
    return record != NULL;
}

bool ft_catalog_announce(ft_catalog *catalog)
{
    for (; catalog->announced_count < catalog->entries.count; catalog->announced_count++) {
        ft_catalog_entry *entry = &catalog->entries.items[catalog->announced_count];
        if (entry->uses != entry->announced_uses && !announce(catalog, entry)) {
            return false;
        }
        entry->announced_uses = entry->uses;
    }
    return true;
}

void ft_catalog_receive(ft_catalog *catalog, const ft_record *record)
{
    const name_record *name = record->body;
    ft_catalog_entry *entry = enter(catalog, name->text);
    if (entry) {
        take_uses(catalog, entry, name->uses, record->source);
    }
}

const char *ft_catalog_text(const ft_catalog *catalog, uint32_t id)
{
    const ft_catalog_entry *entry = find(catalog, id);
    return entry ? entry->text : "?";
}

bool ft_catalog_has_homes(const ft_catalog *catalog, uint32_t id)
{
    const ft_catalog_entry *entry = find(catalog, id);
    return entry && entry->heard_uses & FT_NAME_OF_HOMED_DATA;
}

const char *ft_catalog_find_uneven(const ft_catalog *catalog, int *having_rank, int *lacking_rank)
{
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const ft_catalog_entry *entry = &catalog->entries.items[i];
        int count = ft_rank_set_count(entry->registrants);
        if (count > 0 && count < catalog->context->config.rank_count) {
            *having_rank = ft_rank_set_next(entry->registrants, 0);
            *lacking_rank = 0;
            while (ft_rank_set_has(entry->registrants, *lacking_rank)) {
                ++*lacking_rank;
            }
            return entry->text;
        }
    }
    return NULL;
}

void ft_catalog_free(ft_catalog *catalog)
{
    for (size_t i = 0; i < catalog->entries.count; i++) {
        free(catalog->entries.items[i].text);
        ft_rank_set_clear(&catalog->entries.items[i].registrants);
    }
    ft_array_free(&catalog->entries);
    ft_id_map_free(&catalog->entry_of);
}
