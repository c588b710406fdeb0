#include "collector/definitions.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "collector/output.h"
#include "common/names.h"

enum {
    MOST_NAMES = 8192,
    MOST_NAME_BYTES = 1 << 20,
    MOST_BUILD_ID_BYTES = 64
};

static ft_names names;
static size_t name_bytes;
static ft_id_map site_by_address;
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
        ft_output_write_always(
            &(ft_trace_record){.kind = FT_RECORD_NAME, .name = {index + 1, text}});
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

typedef struct module_search {
    uintptr_t address;
    bool found;
    uintptr_t bias;
    char path[PATH_MAX];
    char build_id[2 * MOST_BUILD_ID_BYTES + 1];
} module_search;

static void read_build_id(const struct dl_phdr_info *module, const ElfW(Phdr) * segment, char *hex)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
    const unsigned char *notes = (const unsigned char *)(module->dlpi_addr + segment->p_vaddr);
    const size_t padding = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        size_t content = (at + sizeof note + note.n_namesz + padding) & ~padding;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            note.n_descsz <= MOST_BUILD_ID_BYTES && content + note.n_descsz <= segment->p_memsz) {
            for (size_t i = 0; i < note.n_descsz; i++) {
                snprintf(hex + 2 * i, 3, "%02x", notes[content + i]);
            }
        }
        at = (content + note.n_descsz + padding) & ~padding;
    }
}

static int inspect_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    module_search *search = context;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t into = search->address - module->dlpi_addr - segment->p_vaddr;
        search->found = search->found || (segment->p_type == PT_LOAD && into < segment->p_memsz);
    }
    if (!search->found) {
        return 0;
    }
    search->bias = module->dlpi_addr;
    const char *path = module->dlpi_name[0] != 0 ? module->dlpi_name : "/proc/self/exe";
    if (realpath(path, search->path) == NULL) {
        snprintf(search->path, sizeof search->path, "%s", module->dlpi_name);
    }
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type == PT_NOTE) {
            read_build_id(module, &module->dlpi_phdr[i], search->build_id);
        }
    }
    return 1;
}

static uint32_t add_site(uintptr_t address)
{
    module_search search = {.address = address};
    dl_iterate_phdr(inspect_module, &search);
    if (ft_id_map_put(&site_by_address, address, site_count + 1) != 0) {
        return 0;
    }
    ft_trace_site site = {.id = ++site_count, .offset = address - search.bias};
    site.module = search.path[0] != 0 ? add_name(search.path) : 0;
    site.build_id = search.build_id[0] != 0 ? add_name(search.build_id) : 0;
    ft_output_write_always(&(ft_trace_record){.kind = FT_RECORD_SITE, .site = site});
    return site.id;
}

FT_RARE uint32_t ft_define_site(const void *return_address)
{
    uintptr_t address = (uintptr_t)return_address;
    ft_lock();
    const uint64_t *known = ft_id_map_find(&site_by_address, address);
    uint32_t site = known != NULL ? (uint32_t)*known : add_site(address);
    ft_unlock();
    return site;
}
