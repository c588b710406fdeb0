/*
 * fragtune's runtime: runs the fragments of an MPI program and balances them between its ranks.
 * Link with -lfragtune.
 *
 * Beside <fragtune/blocks.h>, there are two ways in, and a program may mix them:
 *   - fragtune_map() balances one loop of an existing program (<fragtune/map.h> has more kinds);
 *   - fragtune_register(), fragtune_spawn() and fragtune_wait() run a graph of fragments that read
 *     and write named data.
 *
 * Errors. A function that returns int returns a fragtune_status, where zero is success, and
 * fragtune_last_error() then has the message. The runtime never ends the program. A failure of any
 * call that builds a phase also fails that phase's wait, on every rank, so checking the collective
 * calls is enough. A failed phase frees all data, kept data too, and the runtime can be used again.
 *
 * Threads. A runtime belongs to one thread of the program at a time. Kernels run only inside
 * fragtune_wait() and fragtune_map(); with several workers they run on several threads at once.
 * Kernels may call MPI only under MPI_THREAD_MULTIPLE, and must not throw or jump out.
 *
 * Structs. Zero is the default of every field, so use designated initializers (or `= {}` in C++)
 * and name only what you need. Later versions take new fields out of `reserved`, which must be
 * zero.
 */
#ifndef FRAGTUNE_RUNTIME_H
#define FRAGTUNE_RUNTIME_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* pkg-config and CMake say which family of MPI their library is for. */
#if defined(FRAGTUNE_FOR_OPEN_MPI) && !defined(OPEN_MPI)
#error "This fragtune is for Open MPI, but mpi.h is MPICH's: use pkg-config fragtune-mpich."
#elif defined(FRAGTUNE_FOR_MPICH) && defined(OPEN_MPI)
#error "This fragtune is for MPICH, but mpi.h is Open MPI's: compile with MPICH's mpicc."
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Each libfragtune has one of these, so the linker refuses the other family's. */
#ifdef OPEN_MPI
#define FRAGTUNE_FAMILY_ fragtune_built_for_Open_MPI_and_not_MPICH
#else
#define FRAGTUNE_FAMILY_ fragtune_built_for_MPICH_and_not_Open_MPI
#endif
void FRAGTUNE_FAMILY_(void);
static void (*const fragtune_family_)(void) __attribute__((used)) = FRAGTUNE_FAMILY_;

/* ---- Errors --------------------------------------------------------------------------------- */

/* Later versions may add values. */
typedef enum fragtune_status {
    FRAGTUNE_OK = 0,
    FRAGTUNE_ERROR_USAGE = 1,         /* a bad argument, or a call at the wrong time */
    FRAGTUNE_ERROR_SETTINGS = 2,      /* a bad setting, or an unreadable FRAGTUNE_CONFIG */
    FRAGTUNE_ERROR_MEMORY = 3,        /* a rank ran out of memory or threads */
    FRAGTUNE_ERROR_MPI = 4,           /* an MPI call failed; the runtime can only be finalized */
    FRAGTUNE_ERROR_KERNEL = 5,        /* a kernel returned non-zero or left an output unwritten */
    FRAGTUNE_ERROR_MISMATCH = 6,      /* the ranks differ in their kernels, or call other maps */
    FRAGTUNE_ERROR_MISSING_INPUT = 7, /* a fragment waits for data that nothing produces */
    FRAGTUNE_ERROR_CYCLE = 8,         /* fragments wait for each other */
    FRAGTUNE_ERROR_SECOND_WRITE = 9,  /* a data fragment was written twice */
    FRAGTUNE_ERROR_EXTRA_READ = 10,   /* a data fragment was read more often than stated */
    FRAGTUNE_ERROR_FAILED_PHASE = 11, /* the phase had failed already; its wait says why */
    FRAGTUNE_ERROR_DUPLICATE_BLOCK = 12, /* two blocks have one id */
    FRAGTUNE_ERROR_NO_BLOCK = 13,        /* no block has that id */
    FRAGTUNE_ERROR_UNPACK = 14           /* a block could not be unpacked */
} fragtune_status;

/*
 * The message of the calling thread's latest failure, as one line without a newline, or "".
 * It is valid until that thread's next call. When a collective call fails, rank 0 also prints the
 * line to stderr.
 */
const char *fragtune_last_error(void);

/* For a kernel: `return fragtune_fail("no root in the interval")` fails it, and puts a copy of
 * these words in the message that all ranks get. */
int fragtune_fail(const char *message);

/* ---- Starting and stopping ------------------------------------------------------------------ */

typedef struct fragtune_runtime fragtune_runtime;

/*
 * Settings come from, in rising order: the defaults, these options, the file that FRAGTUNE_CONFIG
 * names, and the environment. Rank 0 reads them for all ranks.
 */
typedef struct fragtune_options {
    /* As in tuned.conf, parted by blanks: "JOBS_LEFT_THRESHOLD=0 FRAGTUNE_PLAN=classic" */
    const char *settings;
    int workers; /* threads that run kernels on each rank, the calling thread included */
    bool quiet;  /* print no advice to stderr */
    uint64_t reserved[14];
} fragtune_options;

/*
 * Starts a runtime on a duplicate of the intracommunicator `comm`. Collective; `options` may be
 * NULL. It fails on every rank or on none, and then sets *runtime to NULL.
 *
 * Start MPI with MPI_Init_thread(MPI_THREAD_SERIALIZED) or higher. After a plain MPI_Init the
 * runtime has one worker and serves other ranks only between fragments.
 */
int fragtune_init(MPI_Comm comm, const fragtune_options *options, fragtune_runtime **runtime);

/*
 * Frees the runtime and its kept data. Collective; call it before MPI_Finalize. NULL is ignored.
 * Fragments that were spawned but never waited for are dropped, and make it return an error.
 */
int fragtune_finalize(fragtune_runtime *runtime);

/*
 * The runtime that belongs to `comm`, for code that has no place to keep one, such as a library.
 * The first call for a communicator is collective, and starts it without options. Do not finalize
 * it: MPI_Comm_free() or MPI_Finalize() does.
 */
int fragtune_runtime_of(MPI_Comm comm, fragtune_runtime **runtime);

/*
 * fragtune_fail() with bytes for all ranks, such as a serialized exception. After the failed wait
 * or map, and until the next, the second function gives those of the lowest rank that had any, or
 * NULL.
 */
int fragtune_fail_with_details(const char *message, const void *details, size_t size);
const void *fragtune_failure_details(const fragtune_runtime *runtime, size_t *size);

/* For a rank that finds a fault of its own before a wait or a map: it must still make that call,
 * which then fails on all ranks with this message. */
int fragtune_fail_phase(fragtune_runtime *runtime, const char *message);

/* ---- Balancing one loop --------------------------------------------------------------------- */

/*
 * Computes one result from one item, and returns zero, or anything else to fail the map. It may run
 * on any rank, so an item must hold no pointer. `context` is that of the rank on which it runs.
 * Write all of `result`: what it holds beforehand is defined only in a map in place.
 */
typedef int (*fragtune_map_kernel)(const void *item, void *result, void *context);

/*
 * Calls `kernel` once for each of this rank's `count` items, wherever there is time for it, and
 * stores result i at `results + i * result_size`. Collective: all ranks pass the same name and
 * sizes, and each its own count, which may be zero. To map in place, pass one array as both `items`
 * and `results`: the kernel then reads a copy, and its result starts out equal to its item.
 *
 * The time that item i takes is its weight in the next map of that name, so keep the order of the
 * items from step to step. A map is a phase: it also waits for fragments spawned before it.
 * If it fails, the results are undefined.
 */
int fragtune_map(fragtune_runtime *runtime, const char *name, fragtune_map_kernel kernel,
                 void *context, size_t count, const void *items, size_t item_size, void *results,
                 size_t result_size);

/* ---- Data fragments ------------------------------------------------------------------------- */

/* A preferred rank, or none when zeroed. Make one with fragtune_on(). */
typedef struct fragtune_hint {
    int64_t mark;
    int64_t place;
} fragtune_hint;

#define FRAGTUNE_HINT_MARK INT64_C(0x66726167746e6f6e)

/* The hint for rank `place` modulo the number of ranks. Pass a block's index, not a rank that you
 * worked out from it: then a recording can be replayed on any number of ranks. */
static inline fragtune_hint fragtune_on(int64_t place)
{
    fragtune_hint hint = {FRAGTUNE_HINT_MARK, place};
    return hint;
}

#define FRAGTUNE_MAX_INDICES 4

/*
 * A data fragment: bytes that are written once, under a name with indices. C[i][j] is
 *
 *     fragtune_data block = {FRAGTUNE_NAME("C", i, j), .keep = true};
 *
 * It is freed after its stated number of reads; failing that, when the phase ends, unless it is
 * kept. Its name can be used again in the phase after it was freed.
 */
typedef struct fragtune_data {
    const char *name; /* copied; at most 239 bytes, like the names of kernels and maps */
    int index_count;
    int64_t index[FRAGTUNE_MAX_INDICES];
    fragtune_hint home; /* the rank that tracks it; part of the name, so give it in all mentions */

    /* These count only where the data is written: as an output, or in fragtune_put(). */
    uint32_t reads;   /* how many inputs and fetches will name it; 0 if unknown */
    bool keep;        /* it outlives the phase, until fragtune_release() */
    size_t size_hint; /* an output's likely size, for judging whether a migration pays */
    uint64_t reserved[2];
} fragtune_data;

/* The first fields of a fragtune_data initializer: a name and up to four integer indices. */
#define FRAGTUNE_NAME(...)                                                                       \
    FRAGTUNE_NAME_(FRAGTUNE_COUNT_(__VA_ARGS__, -1, -1, 4, 3, 2, 1, 0, 0), __VA_ARGS__, 0, 0, 0, \
                   0, 0)
#define FRAGTUNE_COUNT_(text, a, b, c, d, e, f, count, ...) count
#define FRAGTUNE_NAME_(count, text, a, b, c, d, ...) \
    .name = (text), .index_count = (count),          \
    .index = {(int64_t)(a), (int64_t)(b), (int64_t)(c), (int64_t)(d)}

/* Writes a data fragment on this rank from a copy of `bytes`. A kernel may call it too, for data
 * that is no fragment's declared output. */
int fragtune_put(fragtune_runtime *runtime, const fragtune_data *data, const void *bytes,
                 size_t size);

/*
 * Asks for a copy of data of this phase, or of kept data of an earlier one. Any rank may ask, but
 * not a kernel. `buffer` is filled by the time that the next wait returns, and must live until
 * then. With `size` NULL the data must be exactly `capacity` bytes long; otherwise it may be
 * shorter, and *size receives its length. A fetch is one read, by a fragment of its own.
 */
int fragtune_fetch(fragtune_runtime *runtime, const fragtune_data *data, void *buffer,
                   size_t capacity, size_t *size);

/* The same for data of unknown size. *bytes is NULL until it has come, and then the caller's to
 * free(), even if the wait fails. */
int fragtune_fetch_new(fragtune_runtime *runtime, const fragtune_data *data, void **bytes,
                       size_t *size);

/* Frees kept data, on all ranks, when the current phase ends. One rank calls it; not a kernel. */
int fragtune_release(fragtune_runtime *runtime, const fragtune_data *data);

/* ---- Computation fragments ------------------------------------------------------------------ */

/* A running fragment, as its kernel sees it. It is valid until the kernel returns. */
typedef struct fragtune_call fragtune_call;

/* Writes every output and returns zero, or returns anything else to fail the phase. */
typedef int (*fragtune_kernel)(fragtune_call *call, void *context);

/*
 * Gives a kernel its name, which is also its group in profiles. Not collective, but all ranks must
 * have registered the same names, in any order, when they reach a wait. `context` is passed to the
 * kernel whenever it runs on this rank. Not for kernels.
 */
int fragtune_register(fragtune_runtime *runtime, const char *name, fragtune_kernel kernel,
                      void *context);

/* A computation fragment to spawn. Everything that it points to is copied. */
typedef struct fragtune_fragment {
    const char *kernel;    /* a registered name */
    const void *arguments; /* a few bytes without pointers, as they may travel */
    size_t argument_size;
    const fragtune_data *inputs; /* it is ready once all of these exist */
    size_t input_count;
    const fragtune_data *outputs;
    size_t output_count;
    fragtune_hint hint; /* where it starts; without one, on the rank that spawns it */
    bool pinned;        /* the balancer may not move it */
    int priority;       /* among the ready fragments of a rank, the highest runs first */
    double cost;        /* expected seconds, or 0; after a few runs only proportions matter */
    uint64_t key; /* non-zero: it weighs what this kernel and key last took, from the same rank */
    /* In place of a hint: start on the rank that wrote the first input, to save moving it. */
    bool follows;
    /* Skip it if fragtune_bound() has fallen to `bound` by its turn. It may have no outputs. */
    bool cancellable;
    double bound;
    uint64_t reserved[2];
} fragtune_fragment;

/* Adds a fragment to the current phase. The program or a kernel on any rank may spawn any
 * fragment, in any order. */
int fragtune_spawn(fragtune_runtime *runtime, const fragtune_fragment *fragment);

/*
 * Runs fragments until all of them, on all ranks, have run, and so ends the phase. Collective.
 * On a failure all ranks get the same status and message, and what had not run is dropped.
 */
int fragtune_wait(fragtune_runtime *runtime);

/* ---- Inside a kernel ------------------------------------------------------------------------ */

/* The runtime that runs the call, for fragtune_spawn(). */
fragtune_runtime *fragtune_call_runtime(const fragtune_call *call);

/* The fragment's arguments, aligned for doubles and 64-bit integers. `size` may be NULL. */
const void *fragtune_arguments(const fragtune_call *call, size_t *size);

size_t fragtune_input_count(const fragtune_call *call);
size_t fragtune_output_count(const fragtune_call *call);

/* The bytes of an input, aligned for any type that fits them, vectors of up to 64 bytes included.
 * `size` may be NULL. An index out of range returns NULL and fails the phase. */
const void *fragtune_input(fragtune_call *call, size_t index, size_t *size);

/*
 * Makes room for an output, once, and returns it for the kernel to fill; it is aligned like an
 * input and not cleared. NULL means that the phase has failed, as when memory ran out: return
 * non-zero.
 */
void *fragtune_output(fragtune_call *call, size_t index, size_t size);

/* Cuts an output that has been made to a size no larger than it has. It stays where it is until the
 * kernel returns. If less than half is left then, the rest is freed. */
int fragtune_shrink(fragtune_call *call, size_t index, size_t size);

/*
 * As fragtune_output(), but the output starts with the bytes of an input, as far as both reach. If
 * this is the input's last stated read, and `size` is no larger than it, nothing is copied. So do
 * not look at the input afterwards.
 */
void *fragtune_update(fragtune_call *call, size_t input, size_t output, size_t size);

/* ---- Results that all fragments share ------------------------------------------------------- */

/* On doubles or on int64_t. A sum of doubles depends on the order, and so its last bits vary. */
typedef enum fragtune_operation {
    FRAGTUNE_SUM_DOUBLE = 1,
    FRAGTUNE_MIN_DOUBLE = 2,
    FRAGTUNE_MAX_DOUBLE = 3,
    FRAGTUNE_SUM_INT64 = 4,
    FRAGTUNE_MIN_INT64 = 5,
    FRAGTUNE_MAX_INT64 = 6
} fragtune_operation;

/*
 * Opens a reduction of `count` values for the current phase. All ranks open the same ones in the
 * same order. When the wait or map has succeeded, `result` holds on every rank what all
 * contributions come to; it must live until then. Not for kernels.
 */
int fragtune_reduce(fragtune_runtime *runtime, const char *name, fragtune_operation operation,
                    void *result, size_t count);

/* Adds that many values to an open reduction, from a kernel or from the program. */
int fragtune_contribute(fragtune_runtime *runtime, const char *name, const void *values);

/* For branch and bound: offers the cost of a solution. The phase's bound starts at infinity and
 * falls to the least offer, of which all ranks learn while they work. To maximize, negate. */
int fragtune_lower_bound(fragtune_runtime *runtime, double cost);

/* In a kernel, the bound as far as this rank knows it. In the program, that of the last phase. */
double fragtune_bound(fragtune_runtime *runtime);

/* ---- Statistics ----------------------------------------------------------------------------- */

/* Counts are this rank's own, since fragtune_init(); add them up over the ranks for the totals. */
typedef struct fragtune_statistics {
    uint64_t phases;
    uint64_t fragments;  /* run here; a batch of map items counts as one, and so does a fetch */
    uint64_t migrations; /* fragments sent to other ranks by the balancer */
    uint64_t sent_bytes;
    uint64_t data_names; /* kept data fragments tracked here when the last phase ended */
    double kernel_s;     /* time inside kernels, over all workers */
    double latency_s;    /* as measured at the start; 0 on one rank */
    double bandwidth_bytes_per_s;
    int workers;
    bool helper;        /* whether a helper thread serves messages during long fragments */
    uint64_t cancelled; /* of `fragments`, those that the bound made needless */
    uint64_t reserved[14];
} fragtune_statistics;

/* Not collective. */
int fragtune_get_statistics(fragtune_runtime *runtime, fragtune_statistics *statistics);

#ifdef __cplusplus
}

#if __cplusplus >= 201103L
extern "C++" {
#include <type_traits>

/* An item travels as its bytes, so a std::vector or a pointer would crash on another rank. */
template <class T>
struct fragtune_holds_pointers_
    : std::integral_constant<bool, std::is_pointer<T>::value || std::is_polymorphic<T>::value ||
                                       !std::is_trivially_destructible<T>::value> {
};
template <> struct fragtune_holds_pointers_<void> : std::false_type {
};
template <> struct fragtune_holds_pointers_<const void> : std::false_type {
};

template <class Item, class Result>
typename std::enable_if<
    fragtune_holds_pointers_<Item>::value || fragtune_holds_pointers_<Result>::value, int>::type
fragtune_map(fragtune_runtime *, const char *, fragtune_map_kernel, void *, size_t, Item *, size_t,
             Result *, size_t)
{
    static_assert(sizeof(Item *) == 0, "fragtune_map copies items and results as bytes, which "
                                       "this type does not allow; use <fragtune/fragtune.hpp>");
    return FRAGTUNE_ERROR_USAGE;
}
}
#endif
#endif

#endif
