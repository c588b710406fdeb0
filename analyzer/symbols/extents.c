#include "analyzer/symbols/extents.h"

#include <string.h>

void ft_extents_add_entry(ft_extents *extents, Dwarf_Die *entry)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        /* The linker moves the functions that it discards to address 0. */
        if (start > 0 && start < end) {
            (void)ft_array_push(extents, (ft_extent){start, end, "", *entry});
        }
    }
}

/* "malloc" is plainer than "__libc_malloc". */
static size_t oddness(const char *name)
{
    return strspn(name, "_") * 4096 + strcspn(name, "@");
}

static int compare_extents(const void *left_item, const void *right_item)
{
    const ft_extent *left = left_item;
    const ft_extent *right = right_item;
    if (left->start != right->start) {
        return FT_COMPARE(left->start, right->start);
    }
    int order = FT_COMPARE(oddness(right->name), oddness(left->name));
    return order != 0 ? order : strcmp(right->name, left->name);
}

void ft_extents_sort(ft_extents *extents)
{
    ft_sort(extents->items, extents->count, sizeof *extents->items, compare_extents);
}

ft_extent *ft_extents_find(const ft_extents *extents, uint64_t address)
{
    size_t low = 0;
    for (size_t high = extents->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (extents->items[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 && address < extents->items[low - 1].end ? &extents->items[low - 1] : NULL;
}
