#include "analyzer/merge/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/array.h"
#include "common/text.h"

enum {
    LEAST_BYTES = 4 << 20,
    MOST_RESIDENT_BYTES = 96 << 20,
    MOST_FILES = 64,
    WATCH_PERIOD_NS = 1000000,
    /* Linux maps 64 kB or more around a page, and a stage is at some six places for each rank. */
    WINDOWS_BYTES_PER_RANK = 6 << 16
};

typedef struct {
    void *address; /* NULL if the place is free */
    size_t size;
    int file;
} spilled;

static struct {
    char *template; /* NULL unless it has started */
    int failure;
    size_t most_resident_bytes;
    int single_pages; /* a userfaultfd, or -1 */
    pthread_t watcher;
    atomic_bool is_stopping;
    /* The merge's threads take both to change a file's mapping. The watcher takes only the second,
     * so that it goes on while a file is made or dropped, which takes long. */
    pthread_mutex_t lock;
    pthread_mutex_t mappings_lock;
    spilled files[MOST_FILES];
} spill = {.lock = PTHREAD_MUTEX_INITIALIZER, .mappings_lock = PTHREAD_MUTEX_INITIALIZER};

/* The third number is that of the resident pages that files hold. */
static size_t mapped_bytes(int sizes)
{
    char text[128] = "";
    char *at = text;
    size_t pages = 0;
    for (int field = pread(sizes, text, sizeof text - 1, 0) > 0 ? 0 : 3; field < 3; field++) {
        pages = strtoul(at, &at, 10);
    }
    return pages * (size_t)getpagesize();
}

static void *watch(void *unused)
{
    int sizes = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    while (sizes >= 0 && !spill.is_stopping) {
        nanosleep(&(struct timespec){.tv_nsec = WATCH_PERIOD_NS}, NULL);
        if (mapped_bytes(sizes) < spill.most_resident_bytes) {
            continue;
        }
        pthread_mutex_lock(&spill.mappings_lock);
        for (const spilled *each = spill.files; each < spill.files + MOST_FILES; each++) {
            if (each->address) {
                madvise(each->address, each->size, MADV_DONTNEED);
            }
        }
        pthread_mutex_unlock(&spill.mappings_lock);
    }
    if (sizes >= 0) {
        close(sizes);
    }
    return unused;
}

/* Linux maps single pages in a range that is registered for tracking writes. From version 6.7 on,
 * any range may be, and nobody need answer for it. */
static int ask_for_single_pages(void)
{
    enum {
        USER_MODE_ONLY = 1,
        WP_ASYNC = 1 << 15
    };
    const int file = (int)syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY);
    if (file >= 0 &&
        ioctl(file, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API, .features = WP_ASYNC}) != 0) {
        close(file);
        return -1;
    }
    return file;
}

void ft_spill_start(const char *profile_path, uint32_t ranks)
{
    const size_t windows_bytes = (size_t)ranks * WINDOWS_BYTES_PER_RANK;
    spill.single_pages = ask_for_single_pages();
    spill.most_resident_bytes =
        FT_MAX(spill.single_pages >= 0 ? windows_bytes / 12 : 2 * windows_bytes,
               (size_t)MOST_RESIDENT_BYTES);
    spill.failure = 0;
    spill.is_stopping = false;
    spill.template = ft_text_format("%s.XXXXXX", profile_path);
    if (spill.template && pthread_create(&spill.watcher, NULL, watch, NULL) != 0) {
        free(spill.template);
        spill.template = NULL;
    }
}

void ft_spill_stop(void)
{
    if (spill.template) {
        spill.is_stopping = true;
        pthread_join(spill.watcher, NULL);
        if (spill.single_pages >= 0) {
            close(spill.single_pages);
        }
        free(spill.template);
        spill.template = NULL;
    }
}

int ft_spill_failure(void)
{
    return spill.failure;
}

static spilled *find(const void *address)
{
    for (spilled *each = spill.files; spill.template && each < spill.files + MOST_FILES; each++) {
        if (each->address == address) {
            return each;
        }
    }
    return NULL;
}

static void *resize(spilled *array, size_t size)
{
    int failure = posix_fallocate(array->file, (off_t)array->size, (off_t)(size - array->size));
    if (failure != 0) {
        spill.failure = failure;
        return NULL;
    }
    pthread_mutex_lock(&spill.mappings_lock);
    void *address = array->address
                        ? mremap(array->address, array->size, size, MREMAP_MAYMOVE)
                        : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, array->file, 0);
    if (address != MAP_FAILED) {
        *array = (spilled){address, size, array->file};
        const size_t page = (size_t)getpagesize();
        struct uffdio_register range = {
            .range = {(uintptr_t)address, (size + page - 1) / page * page},
            .mode = UFFDIO_REGISTER_MODE_WP};
        (void)ioctl(spill.single_pages, UFFDIO_REGISTER, &range);
    }
    pthread_mutex_unlock(&spill.mappings_lock);
    return address != MAP_FAILED ? address : NULL;
}

static void *create(spilled *array, size_t size)
{
    char *path = strdup(spill.template);
    array->size = 0;
    array->file = path ? mkostemp(path, O_CLOEXEC) : -1;
    if (array->file < 0) {
        spill.failure = errno;
        free(path);
        return NULL;
    }
    unlink(path);
    free(path);
    void *address = resize(array, size);
    if (!address) {
        close(array->file);
    }
    return address;
}

void *ft_spill_allocate(size_t count, size_t item_size)
{
    pthread_mutex_lock(&spill.lock);
    spilled *array =
        count >= LEAST_BYTES / item_size && count < SIZE_MAX / 2 / item_size ? find(NULL) : NULL;
    void *items = array ? create(array, count * item_size) : calloc(count, item_size);
    pthread_mutex_unlock(&spill.lock);
    return items;
}

static void *grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    spilled *own = items ? find(items) : NULL;
    spilled *array = own || wanted < LEAST_BYTES / item_size ? own : find(NULL);
    if (!array) {
        return ft_array_grow(items, capacity, wanted, item_size);
    }
    const size_t size = (wanted + wanted / 4) * item_size;
    void *grown = own ? resize(array, size) : create(array, size);
    if (!grown) {
        return items;
    }
    if (!own && items) {
        memcpy(grown, items, *capacity * item_size);
        free(items);
    }
    *capacity = size / item_size;
    return grown;
}

void *ft_spill_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    pthread_mutex_lock(&spill.lock);
    items = grow(items, capacity, wanted, item_size);
    pthread_mutex_unlock(&spill.lock);
    return items;
}

void ft_spill_release(void *items)
{
    pthread_mutex_lock(&spill.lock);
    spilled *array = items ? find(items) : NULL;
    const spilled released = array ? *array : (spilled){0};
    if (array) {
        pthread_mutex_lock(&spill.mappings_lock);
        array->address = NULL;
        pthread_mutex_unlock(&spill.mappings_lock);
    }
    pthread_mutex_unlock(&spill.lock);
    if (array) {
        munmap(released.address, released.size);
        close(released.file);
    } else {
        free(items);
    }
}
