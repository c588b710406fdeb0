#include "collector/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/hash.h"
#include "common/keyed.h"

typedef struct mapping {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    const uint8_t *unwind_index;
    ft_module *module;
} mapping;

typedef struct listing {
    FT_ARRAY(mapping) mappings; /* by address */
    unsigned long long loads;   /* the loader's counts */
    unsigned long long unloads;
} listing;

_Atomic uint32_t ft_modules_generation;

static listing current;
static FT_KEYED(ft_module *) modules;
static atomic_uint holders;
static atomic_uint changes;

/* A child that is forked while another thread lists the modules inherits the loader's lock for
 * good. So a fork waits for the listing to end, unless it comes from a handler that interrupts it.
 */
static pthread_mutex_t listing_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

#ifdef DLFO_STRUCT_HAS_EH_DBASE
static __typeof__(_dl_find_object) *find_object;
#endif

static void lock_listing(void)
{
    pthread_mutex_lock(&listing_mutex);
}

static void unlock_listing(void)
{
    pthread_mutex_unlock(&listing_mutex);
}

static const uint8_t *segment_bytes(const struct dl_phdr_info *info, const ElfW(Phdr) * segment)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
    return (const uint8_t *)(info->dlpi_addr + segment->p_vaddr);
}

static void read_build_id(const uint8_t *notes, const ElfW(Phdr) * segment, char *hex)
{
    static const char digits[] = "0123456789abcdef";
    const size_t padding = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        size_t content = (at + sizeof note + note.n_namesz + padding) & ~padding;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            note.n_descsz <= FT_MOST_BUILD_ID_BYTES &&
            content + note.n_descsz <= segment->p_memsz) {
            for (size_t i = 0; i < note.n_descsz; i++) {
                hex[2 * i] = digits[notes[content + i] >> 4];
                hex[2 * i + 1] = digits[notes[content + i] & 15];
            }
        }
        at = (content + note.n_descsz + padding) & ~padding;
    }
}

/* NULL if memory is short. */
static ft_module *find_or_add_module(const char *name, const ft_module *described)
{
    uint64_t key = ft_hash_combine(ft_hash_bytes(name, strlen(name)),
                                   ft_hash_bytes(described->build_id, sizeof described->build_id));
    ft_module **module = ft_keyed_at(&modules, key, (ft_module *)NULL);
    if (module == NULL || *module != NULL) {
        return module != NULL ? *module : NULL;
    }
    /* An absolute path is resolved later, and only if it is needed: that asks the file server. */
    char *path = name[0] == '/' ? NULL : realpath(name[0] != 0 ? name : "/proc/self/exe", NULL);
    path = path != NULL ? path : strdup(name);
    *module = path != NULL ? malloc(sizeof **module) : NULL;
    if (*module == NULL) {
        free(path);
        return NULL;
    }
    **module = *described;
    (*module)->path = path;
    return *module;
}

static int list_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    listing *next = context;
    next->loads = info->dlpi_adds;
    next->unloads = info->dlpi_subs;
    if (next->loads == current.loads && next->unloads == current.unloads) {
        return 1;
    }
    mapping found = {.start = UINTPTR_MAX, .bias = info->dlpi_addr};
    ft_module described = {0};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uint8_t *bytes = segment_bytes(info, segment);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            found.start = FT_MIN(found.start, (uintptr_t)bytes);
            found.end = FT_MAX(found.end, (uintptr_t)bytes + segment->p_memsz);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            found.unwind_index = bytes;
        } else if (segment->p_type == PT_NOTE) {
            read_build_id(bytes, segment, described.build_id);
        }
    }
    found.module = find_or_add_module(info->dlpi_name, &described);
    /* A module that memory does not suffice for stays unknown. */
    if (found.module != NULL && found.start < found.end) {
        (void)ft_array_push(&next->mappings, found);
    }
    return 0;
}

static int compare_mappings(const void *left, const void *right)
{
    return FT_COMPARE(((const mapping *)left)->start, ((const mapping *)right)->start);
}

void ft_modules_refresh(void)
{
    listing next = {0};
    lock_listing();
    bool is_same = dl_iterate_phdr(list_module, &next) != 0;
    unlock_listing();
    if (is_same) {
        return;
    }
    ft_sort(next.mappings.items, next.mappings.count, sizeof(mapping), compare_mappings);
    ft_modules_begin_change();
    ft_modules_generation += next.unloads != current.unloads;
    ft_array_free(&current.mappings);
    current = next;
    ft_modules_end_change();
}

bool ft_modules_start(bool asks_loader)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    void *symbol = asks_loader ? dlsym(RTLD_DEFAULT, "_dl_find_object") : NULL;
    memcpy(&find_object, &symbol, sizeof symbol);
#else
    (void)asks_loader;
#endif
    return pthread_atfork(lock_listing, unlock_listing, NULL) == 0;
}

static int compare_to_mapping(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key;
    const mapping *candidate = item;
    return address < candidate->start ? -1 : address >= candidate->end;
}

static const mapping *find_mapping(uintptr_t address)
{
    return current.mappings.count == 0
               ? NULL
               : bsearch(&address, current.mappings.items, current.mappings.count, sizeof(mapping),
                         compare_to_mapping);
}

ft_module *ft_modules_find(uintptr_t address, uint64_t *offset)
{
    const mapping *found = find_mapping(address - 1);
    *offset = found != NULL ? address - found->bias : 0;
    return found != NULL ? found->module : NULL;
}

const uint8_t *ft_modules_unwind_index(uintptr_t address)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    if (find_object != NULL) {
        struct dl_find_object object;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): registers hold addresses as numbers */
        return find_object((void *)address, &object) == 0 ? object.dlfo_eh_frame : NULL;
    }
#endif
    const mapping *found = find_mapping(address);
    return found != NULL ? found->unwind_index : NULL;
}

bool ft_modules_try_hold(void)
{
    holders++;
    bool is_held = changes == 0;
    holders -= !is_held;
    return is_held;
}

void ft_modules_release(void)
{
    holders--;
}

void ft_modules_begin_change(void)
{
    changes++;
    while (holders > 0) {
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    }
}

void ft_modules_end_change(void)
{
    changes--;
}
