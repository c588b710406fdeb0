#include "analyzer/symbols/symbols.h"

#include "common/hash.h"
#include "common/keyed.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* From the C++ runtime, which has no C header for it. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

typedef struct {
    bool is_tried;
    Dwfl *session;
    Dwfl_Module *file; /* NULL if it is missing or is another build */
} known_module;

struct ft_symbols {
    FT_KEYED(known_module) modules;
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Cuts the last parentheses off "f(int) const", and so keeps those of "operator()". */
static void drop_parameters(char *name)
{
    int depth = 0;
    for (char *letter = strrchr(name, ')'); letter && letter > name; letter--) {
        depth += (*letter == ')') - (*letter == '(');
        if (depth == 0) {
            *letter = '\0';
            return;
        }
    }
}

/* GNU Fortran calls a module's procedure __MODULE_MOD_NAME, and Intel's MODULE_mp_NAME_. */
static bool set_module_procedure(ft_place *place, const char *symbol)
{
    size_t length = strlen(symbol);
    const char *gnu = strncmp(symbol, "__", 2) == 0 ? strstr(symbol, "_MOD_") : NULL;
    const char *intel = length > 0 && symbol[length - 1] == '_' ? strstr(symbol, "_mp_") : NULL;
    if (gnu && gnu > symbol + 2) {
        snprintf(place->function, sizeof place->function, "%.*s::%s", (int)(gnu - symbol - 2),
                 symbol + 2, gnu + strlen("_MOD_"));
        return true;
    }
    if (intel && intel > symbol && intel[strlen("_mp_")] != 0) {
        const char *name = intel + strlen("_mp_");
        snprintf(place->function, sizeof place->function, "%.*s::%.*s", (int)(intel - symbol),
                 symbol, (int)strlen(name) - 1, name);
        return true;
    }
    return false;
}

static void set_function(ft_place *place, const char *symbol)
{
    /* The compiler's copies of a function, such as f.cold and f.constprop.0, are that function. */
    char *plain = strndup(symbol, strcspn(symbol, ".@"));
    char *demangled =
        plain && strncmp(plain, "_Z", 2) == 0 ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    if (demangled) {
        drop_parameters(demangled);
    }
    const char *name = plain ? plain : symbol;
    if (demangled || !set_module_procedure(place, name)) {
        snprintf(place->function, sizeof place->function, "%s", demangled ? demangled : name);
    }
    free(demangled);
    free(plain);
}

static bool has_build_id(Dwfl_Module *file, const char *hex)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    int size = dwfl_module_build_id(file, &bytes, &address);
    bool is_same = size > 0 && strlen(hex) == 2 * (size_t)size;
    for (size_t index = 0; is_same && index < (size_t)size; index++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", bytes[index]);
        is_same = memcmp(digits, hex + 2 * index, 2) == 0;
    }
    return is_same;
}

static void open_module(known_module *module, const char *path, const char *build_id)
{
    /* The standard search would also ask a debuginfod server. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    /* The path comes from a trace, and opening a pipe would hang. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return;
    }
    module->session = dwfl_begin(&callbacks);
    if (module->session) {
        Dwfl_Module *file = dwfl_report_elf(module->session, path, path, -1, 0, true);
        dwfl_report_end(module->session, NULL, NULL);
        module->file = file && (!build_id[0] || has_build_id(file, build_id)) ? file : NULL;
    }
}

/* libdw falls back on the nearest label, which in a stripped file is another function's. */
static const char *find_symbol(Dwfl_Module *file, uint64_t address)
{
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(file, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}

/* Clang writes no index of addresses, so the units are searched. */
static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit)) {
        return true;
    }
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;) {
        if (dwarf_haspc(unit, address) > 0) {
            return true;
        }
    }
    return false;
}

/* The line belongs to the innermost function, which has no symbol if it was inlined. */
static void name_innermost(Dwarf_Die *unit, Dwarf_Addr address, ft_place *place)
{
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &scopes);
    for (int index = 0; index < count; index++) {
        int tag = dwarf_tag(&scopes[index]);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram) {
            Dwarf_Attribute attribute;
            const char *name = dwarf_formstring(
                dwarf_attr_integrate(&scopes[index], DW_AT_linkage_name, &attribute));
            name = name && strncmp(name, "_Z", 2) == 0 ? name : dwarf_diename(&scopes[index]);
            if (name && (tag == DW_TAG_inlined_subroutine || !strstr(place->function, "::"))) {
                set_function(place, name);
            }
            break;
        }
    }
    free(scopes);
}

static void find_line(const known_module *module, uint64_t address, ft_place *place)
{
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(module->file, &bias);
    Dwarf_Die unit;
    if (!dwarf || !find_unit(dwarf, address - bias, &unit)) {
        return;
    }
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address - bias);
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (file && dwarf_lineno(line, &number) == 0 && number > 0) {
        snprintf(place->location, sizeof place->location, "%.200s:%d", base_name(file), number);
        name_innermost(&unit, address - bias, place);
    }
}

ft_symbols *ft_symbols_create(void)
{
    return calloc(1, sizeof(ft_symbols));
}

void ft_symbols_destroy(ft_symbols *symbols)
{
    if (!symbols) {
        return;
    }
    for (size_t index = 0; index < symbols->modules.count; index++) {
        dwfl_end(symbols->modules.items[index].session);
    }
    ft_keyed_free(&symbols->modules);
    free(symbols);
}

void ft_symbols_find(ft_symbols *symbols, const char *module, const char *build_id, uint64_t offset,
                     ft_place *place)
{
    *place = (ft_place){0};
    snprintf(place->location, sizeof place->location, "%.200s+0x%" PRIx64, base_name(module),
             offset);
    uint64_t key = ft_hash_combine(ft_hash_bytes(module, strlen(module)),
                                   ft_hash_bytes(build_id, strlen(build_id)));
    known_module *known = ft_keyed_at(&symbols->modules, key, (known_module){0});
    if (known && !known->is_tried) {
        known->is_tried = true;
        open_module(known, module, build_id);
        place->is_first_mismatch = !known->file;
    }
    if (known && known->file) {
        /* The return address may already belong to the next line. */
        const char *symbol = find_symbol(known->file, offset - 1);
        if (symbol) {
            set_function(place, symbol);
        }
        find_line(known, offset - 1, place);
    }
}
