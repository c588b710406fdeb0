#include "collector/definitions.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "collector/output.h"
#include "common/hash.h"
#include "common/keyed.h"
#include "common/names.h"

enum {
    MOST_NAMES = 8192,
    MOST_NAME_BYTES = 1 << 20
};

static ft_names names;
static size_t name_bytes;
static ft_id_map site_ids;
static uint32_t site_count;

static uint32_t add_name(const char *text)
{
    uint32_t index = 0;
    size_t count = names.texts.count;
    if (ft_names_intern(&names, text, &index) != 0) {
        return 0;
    }
    if (names.texts.count > count) {
        name_bytes += strlen(text);
        ft_output_write(&(ft_trace_record){.kind = FT_RECORD_NAME, .name = {index + 1, text}});
    }
    return index + 1;
}

uint32_t ft_define_name(const char *text)
{
    uint32_t index = 0;
    if (ft_names_find(&names, text, &index)) {
        return index + 1;
    }
    bool has_room = names.texts.count < MOST_NAMES && name_bytes < MOST_NAME_BYTES;
    return add_name(has_room ? text : "(further names)");
}

void ft_define_module(ft_module *module)
{
    char path[PATH_MAX];
    module->path_name = add_name(realpath(module->path, path) != NULL ? path : module->path);
    module->build_id_name = module->build_id[0] != 0 ? add_name(module->build_id) : 0;
}

uint32_t ft_define_site(const void *return_address, uint32_t caller)
{
    ft_trace_site site = {.id = site_count + 1, .caller = caller};
    ft_module *module = ft_modules_find((uintptr_t)return_address, &site.offset);
    if (module != NULL && module->path_name == 0) {
        ft_define_module(module);
    }
    site.module = module != NULL ? module->path_name : 0;
    site.build_id = module != NULL ? module->build_id_name : 0;
    const uint64_t key =
        ft_hash_combine(ft_hash_mix(ft_pair_key(site.module, caller)), site.offset);
    const uint64_t *known = ft_id_map_find(&site_ids, key);
    if (known != NULL || ft_id_map_put(&site_ids, key, site.id) != 0) {
        return known != NULL ? (uint32_t)*known : 0;
    }
    ft_output_write(&(ft_trace_record){.kind = FT_RECORD_SITE, .site = site});
    return ++site_count;
}
