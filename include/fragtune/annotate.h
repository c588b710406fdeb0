/*
 * Names parts of an MPI program, so that fragtune reports in your terms.
 *
 *     for (int step = 0; step < steps; step++) {
 *         for (long block = first; block < last; block++) {
 *             fragtune_region_begin("advance", block);
 *             advance(block);
 *             fragtune_region_end();
 *         }
 *         exchange_halos();
 *         fragtune_phase_end();
 *     }
 *
 * This header is all there is: nothing has to be linked. The calls do nothing unless the program
 * runs under fragtune's collector, and nothing before MPI_Init or after MPI_Finalize. Any thread
 * may make them, from C or C++. They never fail.
 *
 * With a glibc older than 2.34, link a position-dependent executable with -ldl, or the calls do
 * nothing at all.
 */
#ifndef FRAGTUNE_ANNOTATE_H
#define FRAGTUNE_ANNOTATE_H

#ifdef __cplusplus
extern "C" {
#define FRAGTUNE_NULL_ nullptr
#else
#define FRAGTUNE_NULL_ ((void *)0)
#endif

/* Not inlined, so that the return address is the place in your code. */
#define FRAGTUNE_ANNOTATION_ static __attribute__((noinline, unused))

/*
 * Begins a region of this thread. Regions nest, and may hold MPI calls. Those with equal names form
 * a group; the name is copied. `item` says which piece of work this is (a block, a cell, a tile),
 * the same on whichever rank has it; pass -1 if there is no such thing.
 */
FRAGTUNE_ANNOTATION_ void fragtune_region_begin(const char *name, long item);

/* Ends this thread's innermost region. Without one it does nothing. */
FRAGTUNE_ANNOTATION_ void fragtune_region_end(void);

/* Ends a phase, such as a time step. Call it equally often on all ranks. It sends nothing. */
FRAGTUNE_ANNOTATION_ void fragtune_phase_end(void);

/* What follows is how they find the collector. */

struct fragtune_annotations_1 {
    void (*region_begin)(const char *name, long item, const void *caller);
    void (*region_end)(const void *caller);
    void (*phase_end)(const void *caller);
};

/* A weak reference to the collector itself would be null for good in a position-dependent
 * executable, so it is looked up by name. */
static void *fragtune_dlsym_(void *library, const char *name) __attribute__((weakref("dlsym")));

static inline const struct fragtune_annotations_1 *fragtune_annotations_(void)
{
    static const struct fragtune_annotations_1 *found;
    static int has_looked;
    if (__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE) == 0) {
        void *symbol = FRAGTUNE_NULL_;
        const struct fragtune_annotations_1 *annotations;
        if (fragtune_dlsym_ != FRAGTUNE_NULL_) {
            symbol = fragtune_dlsym_(FRAGTUNE_NULL_, "fragtune_collector_annotations_1");
        }
        __builtin_memcpy(&annotations, &symbol, sizeof symbol);
        __atomic_store_n(&found, annotations, __ATOMIC_RELAXED);
        __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&found, __ATOMIC_RELAXED);
}

FRAGTUNE_ANNOTATION_ void fragtune_region_begin(const char *name, long item)
{
    const struct fragtune_annotations_1 *collector = fragtune_annotations_();
    if (collector != FRAGTUNE_NULL_) {
        collector->region_begin(name, item, __builtin_return_address(0));
    }
}

FRAGTUNE_ANNOTATION_ void fragtune_region_end(void)
{
    const struct fragtune_annotations_1 *collector = fragtune_annotations_();
    if (collector != FRAGTUNE_NULL_) {
        collector->region_end(__builtin_return_address(0));
    }
}

FRAGTUNE_ANNOTATION_ void fragtune_phase_end(void)
{
    const struct fragtune_annotations_1 *collector = fragtune_annotations_();
    if (collector != FRAGTUNE_NULL_) {
        collector->phase_end(__builtin_return_address(0));
    }
}

#undef FRAGTUNE_ANNOTATION_
#undef FRAGTUNE_NULL_

#ifdef __cplusplus
}
#endif

#endif
