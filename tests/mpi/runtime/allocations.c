#include "tests/mpi/runtime/allocations.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);
char *__wrap_strdup(const char *text);
void __wrap_free(void *block);

static atomic_long live;
static atomic_long countdown = -1;

long allocations_live(void)
{
    return live;
}

void allocations_fail_after(long count)
{
    countdown = count;
}

static bool is_refused(void)
{
    return atomic_fetch_sub_explicit(&countdown, 1, memory_order_relaxed) == 0;
}

/* Relaxed, or ThreadSanitizer would take every allocation for a synchronization. */
static void *count_new(void *block)
{
    atomic_fetch_add_explicit(&live, block != NULL, memory_order_relaxed);
    return block;
}

void *__wrap_malloc(size_t size)
{
    return is_refused() ? NULL : count_new(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return is_refused() ? NULL : count_new(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (!block) {
        return __wrap_malloc(size);
    }
    return is_refused() ? NULL : __real_realloc(block, size);
}

char *__wrap_strdup(const char *text)
{
    char *copy = __wrap_malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void __wrap_free(void *block)
{
    atomic_fetch_sub_explicit(&live, block != NULL, memory_order_relaxed);
    __real_free(block);
}
