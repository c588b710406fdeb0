#include "analyzer/symbols/symbols.h"

#include "analyzer/symbols/names.h"
#include "analyzer/symbols/source.h"
#include "common/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    bool is_tried;
    bool is_open;
    ft_binary binary;
    ft_source_index source;
} known_module;

struct ft_symbols {
    FT_KEYED(known_module) modules;
};

/* The kernel's code for reading clocks, which has no file. */
static const char KERNEL_MODULE[] = "linux-vdso";

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_interpreter(const char *name)
{
    return starts_with(name, "python3.") || starts_with(name, "libpython");
}

static bool is_system_library(const char *name)
{
    static const char *const starts[] = {
        "libc.",     "libc-",    "libm.",       "libm-",       "libmvec",     "libpthread",
        "libdl.",    "libdl-",   "librt.",      "librt-",      "ld-",         "libgcc_s",
        "libstdc++", "libc++",   "libgfortran", "libquadmath", "libifcore",   "libimf",
        "libsvml",   "libintlc", "libgomp",     "libomp.",     "libiomp",     "libmpi.",
        "libmpi_",   "libmpich", "libmpifort",  "libopen-pal", "libfragtune", KERNEL_MODULE};
    for (size_t index = 0; index < FT_COUNT_OF(starts); index++) {
        if (starts_with(name, starts[index])) {
            return true;
        }
    }
    return is_interpreter(name);
}

bool ft_is_python_library(const char *path)
{
    static const char *const packages[] = {"numpy/", "scipy/", "mpi4py/",  "pandas/",
                                           "h5py/",  "numba/", "fragtune/"};
    static const char PACKAGES[] = "-packages/";
    const char *installed = strstr(path, PACKAGES);
    /* Any other package may be the program itself. */
    for (size_t index = 0; installed && index < FT_COUNT_OF(packages); index++) {
        if (starts_with(installed + strlen(PACKAGES), packages[index])) {
            return true;
        }
    }
    return !installed &&
           (strstr(path, "/lib/python3") || strstr(path, "/lib64/python3") ||
            starts_with(path, "<frozen ") || starts_with(path, "<__array_function__"));
}

bool ft_serves_python(const char *module, const ft_place *place)
{
    return !place->function[0] || strstr(module, "-packages/") || ft_is_python_library(module) ||
           (!place->has_line && (strstr(module, "/lib/") || strstr(module, "/lib64/")));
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
        ft_source_index_free(&symbols->modules.items[index].source);
        ft_binary_close(&symbols->modules.items[index].binary);
    }
    ft_keyed_free(&symbols->modules);
    free(symbols);
}

static known_module *find_module(ft_symbols *symbols, const char *path, const char *build_id,
                                 ft_place *place)
{
    uint64_t key = ft_hash_combine(ft_hash_bytes(path, strlen(path)),
                                   ft_hash_bytes(build_id, strlen(build_id)));
    known_module *known = ft_keyed_at(&symbols->modules, key, (known_module){0});
    if (known && !known->is_tried) {
        known->is_tried = true;
        known->is_open = ft_binary_open(&known->binary, path, build_id);
        place->is_first_mismatch = !known->is_open && !starts_with(path, KERNEL_MODULE);
    }
    return known && known->is_open ? known : NULL;
}

size_t ft_symbols_find_inlined(ft_symbols *symbols, const char *module, const char *build_id,
                               uint64_t offset, ft_place places[static FT_MOST_INLINED])
{
    const char *name = base_name(module);
    ft_place *place = &places[0];
    *place = (ft_place){.is_system = is_system_library(name)};
    snprintf(place->location, sizeof place->location, "%.200s+0x%" PRIx64, name, offset);
    snprintf(place->declaration, sizeof place->declaration, "%.200s", name);
    known_module *known = find_module(symbols, module, build_id, place);
    if (!known) {
        return 1;
    }
    /* The return address may already belong to the next line, or to the next function. */
    const char *symbol = NULL;
    snprintf(place->declaration, sizeof place->declaration, "%.200s+0x%" PRIx64, name,
             ft_binary_function(&known->binary, offset - 1, &symbol));
    if (symbol) {
        ft_name_function(symbol, place->function, sizeof place->function);
    }
    /* Python's start and end run outside all of its frames, in hundreds of unnamed functions. */
    if (!symbol && is_interpreter(name)) {
        snprintf(place->function, sizeof place->function, "(Python interpreter)");
        snprintf(place->declaration, sizeof place->declaration, "%.200s", name);
    }
    place->is_system |= !symbol && ft_binary_is_stub(&known->binary, offset - 1);
    /* The lines of the system's libraries are of no use to their users. */
    return place->is_system ? 1
                            : ft_source_find(&known->source, &known->binary, offset - 1, places);
}

void ft_symbols_find(ft_symbols *symbols, const char *module, const char *build_id, uint64_t offset,
                     ft_place *place)
{
    ft_place places[FT_MOST_INLINED];
    *place = places[ft_symbols_find_inlined(symbols, module, build_id, offset, places) - 1];
    place->is_first_mismatch = places[0].is_first_mismatch;
}
