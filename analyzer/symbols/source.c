#include "analyzer/symbols/source.h"

#include "analyzer/symbols/names.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_NESTING = 64
};

/* Clang writes no index of addresses, so the units themselves are asked. */
static void list_units(ft_source_index *index, Dwarf *dwarf)
{
    Dwarf_Die unit;
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;) {
        ft_extents_add_entry(&index->units, &unit);
    }
    ft_extents_sort(&index->units);
    index->is_listed = true;
}

/* Functions lie inside namespaces, Fortran's modules, classes and other functions. */
static void list_functions(ft_extents *functions, Dwarf_Die *parent, int depth)
{
    Dwarf_Die entry;
    for (int status = dwarf_child(parent, &entry); status == 0 && depth < MOST_NESTING;
         status = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram) {
            ft_extents_add_entry(functions, &entry);
        }
        if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&entry) > 0) {
            list_functions(functions, &entry, depth + 1);
        }
    }
}

static ft_extent *find_function(ft_source_index *index, Dwarf_Die *unit, uint64_t address)
{
    size_t known = index->functions.count;
    ft_extents *functions = ft_keyed_at(&index->functions, dwarf_dieoffset(unit), (ft_extents){0});
    if (functions && index->functions.count > known) {
        list_functions(functions, unit, 0);
        ft_extents_sort(functions);
    }
    return functions ? ft_extents_find(functions, address) : NULL;
}

static bool write_line(char *text, size_t size, const char *path, int64_t line)
{
    if (!path || line <= 0) {
        return false;
    }
    const char *slash = strrchr(path, '/');
    snprintf(text, size, "%.200s:%d", slash ? slash + 1 : path, (int)line);
    return true;
}

static uint64_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number) == 0 ? number
                                                                                        : 0;
}

/* The attribute numbers a file of its own unit, which link-time optimization sets apart. */
static const char *file_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    bool is_known = dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number) == 0 &&
                    dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
                    dwarf_getsrcfiles(&unit, &files, NULL) == 0;
    return is_known ? dwarf_filesrc(files, number, NULL, NULL) : NULL;
}

static bool is_system_header(const char *path)
{
    static const char *const parts[] = {"/include/c++/", "/lib/gcc/", "/lib/clang/", "/bits/"};
    for (size_t index = 0; path && index < FT_COUNT_OF(parts); index++) {
        if (strstr(path, parts[index])) {
            return true;
        }
    }
    return false;
}

static void describe_function(Dwarf_Die *entry, ft_place *place)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    bool is_qualified = name && (strncmp(name, "_Z", 2) == 0 || strstr(name, "_MOD_"));
    name = is_qualified ? name : dwarf_diename(entry);
    /* A symbol with a scope says more than a bare name. */
    if (name && !strstr(place->function, "::")) {
        ft_name_function(name, place->function, sizeof place->function);
    }
    const char *file = file_of(entry, DW_AT_decl_file);
    write_line(place->declaration, sizeof place->declaration, file,
               (int64_t)number_of(entry, DW_AT_decl_line));
    place->is_system |= is_system_header(file);
}

/* Moves `scope` to the inlined call within it that holds the address, if there is one. */
static bool enter_inlined(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die entry;
    int depth = 0;
    for (int status = dwarf_child(scope, &entry); status == 0;) {
        int tag = dwarf_tag(&entry);
        bool holds = (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
                     dwarf_haspc(&entry, address) > 0;
        if (holds && tag == DW_TAG_inlined_subroutine) {
            *scope = entry;
            return true;
        }
        status = holds && depth++ < MOST_NESTING ? dwarf_child(&entry, &entry)
                                                 : dwarf_siblingof(&entry, &entry);
    }
    return false;
}

static size_t list_inlined(Dwarf_Die scope, uint64_t address, ft_place *places)
{
    size_t count = 1;
    describe_function(&scope, &places[0]);
    for (; count < FT_MOST_INLINED && enter_inlined(&scope, address); count++) {
        ft_place *caller = &places[count - 1];
        places[count] = (ft_place){0};
        memcpy(places[count].location, caller->location, sizeof caller->location);
        memcpy(places[count].declaration, caller->declaration, sizeof caller->declaration);
        caller->has_line =
            write_line(caller->location, sizeof caller->location, file_of(&scope, DW_AT_call_file),
                       (int64_t)number_of(&scope, DW_AT_call_line));
        describe_function(&scope, &places[count]);
    }
    return count;
}

size_t ft_source_find(ft_source_index *index, const ft_binary *binary, uint64_t address,
                      ft_place places[static FT_MOST_INLINED])
{
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(binary->file, &bias);
    if (dwarf && !index->is_listed) {
        list_units(index, dwarf);
    }
    ft_extent *unit = ft_extents_find(&index->units, address - bias);
    if (!unit) {
        return 1;
    }
    ft_extent *function = find_function(index, &unit->entry, address - bias);
    size_t count = function ? list_inlined(function->entry, address - bias, places) : 1;
    ft_place *innermost = &places[count - 1];
    Dwarf_Line *line = dwarf_getsrc_die(&unit->entry, address - bias);
    int number = 0;
    innermost->has_line = line && dwarf_lineno(line, &number) == 0 &&
                          write_line(innermost->location, sizeof innermost->location,
                                     dwarf_linesrc(line, NULL, NULL), number);
    return count;
}

void ft_source_index_free(ft_source_index *index)
{
    for (size_t unit = 0; unit < index->functions.count; unit++) {
        ft_array_free(&index->functions.items[unit]);
    }
    ft_keyed_free(&index->functions);
    ft_array_free(&index->units);
}
