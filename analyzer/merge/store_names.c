/* Writes the call sites, and the groups with the names that reports show. */
#include "analyzer/merge/store.h"

#include "common/text.h"

void ft_store_sites(const ft_recording *recording, ft_table *table)
{
    for (size_t id = 0; id < recording->sites.count; id++) {
        const ft_site *site = &recording->sites.items[id];
        ft_table_add(table, ft_cell_count(id), ft_cell_text(site->name),
                     ft_text_cell(recording, site->function),
                     ft_text_cell(recording, site->location), ft_text_cell(recording, site->module),
                     ft_cell_integer((int64_t)site->offset));
    }
}

/* "MPI_Wait -> MPI_Send in f", or "MPI_Wait in f -> MPI_Send in g from h". */
static char *name_between(const ft_recording *recording, const ft_site *from, const ft_site *to)
{
    bool names_first =
        from->function != 0 && (from->function != to->function || from->context != to->context);
    bool has_context = names_first && from->context != 0;
    return ft_text_format("%s%s%s%s%s -> %s%s%s%s%s", from->name, names_first ? " in " : "",
                          names_first ? ft_text_of(recording, from->function) : "",
                          has_context ? " from " : "",
                          has_context ? ft_text_of(recording, from->context) : "", to->name,
                          to->function != 0 ? " in " : "", ft_text_of(recording, to->function),
                          to->context != 0 ? " from " : "", ft_text_of(recording, to->context));
}

/* Names tell groups apart, so one that is taken gets a number. */
static void store_group_between(ft_recording *recording, uint32_t id, ft_id_map *uses,
                                ft_table *table)
{
    const ft_group *group = &recording->groups.items[id];
    const ft_site *from = &recording->sites.items[group->from_site];
    const ft_site *to = &recording->sites.items[group->to_site];
    bool has_both = from->location != 0 && to->location != 0;
    char *location = ft_text_format("%s%s%s", ft_text_of(recording, from->location),
                                    has_both ? " -> " : "", ft_text_of(recording, to->location));
    char *name = name_between(recording, from, to);
    if (name) {
        uint32_t text = ft_recording_text(recording, name);
        const uint64_t *earlier = ft_id_map_find(uses, text);
        unsigned use = earlier ? (unsigned)*earlier + 1 : 1;
        ft_recording_map(recording, uses, text, use);
        if (use > 1) {
            free(name);
            name = ft_text_format("%s #%u", ft_text_of(recording, text), use);
        }
    }
    recording->failed |= !name || !location;
    ft_table_add(table, ft_cell_integer(id), ft_cell_text(ft_group_kind_names[group->kind]),
                 ft_cell_text(name), ft_cell_text(location), ft_cell_index(group->from_site),
                 ft_cell_index(group->to_site));
    free(name);
    free(location);
}

void ft_store_groups(ft_recording *recording, ft_tally *tally, ft_table *table)
{
    ft_id_map uses = {0};
    for (uint32_t id = 0; id < recording->groups.count && !recording->failed; id++) {
        const ft_group *group = &recording->groups.items[id];
        tally->group_kinds[id] = group->kind;
        if (group->kind == FT_GROUP_BETWEEN_CALLS) {
            store_group_between(recording, id, &uses, table);
            continue;
        }
        uint32_t location =
            group->from_site == FT_NONE ? 0 : recording->sites.items[group->from_site].location;
        ft_table_add(table, ft_cell_integer(id), ft_cell_text(ft_group_kind_names[group->kind]),
                     ft_text_cell(recording, group->name), ft_text_cell(recording, location),
                     ft_cell_index(group->from_site), ft_cell_index(FT_NONE));
    }
    ft_id_map_free(&uses);
}
