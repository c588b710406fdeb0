/* The frame of runtime-cases, which runs many checks of the public API in one launch. Every case
 * gets a fresh runtime on all ranks, with the kernels below; a failed check aborts the job. */
#ifndef FRAGTUNE_TESTS_MPI_RUNTIME_CASES_H
#define FRAGTUNE_TESTS_MPI_RUNTIME_CASES_H

#include <fragtune/runtime.h>

#include "common/array.h"

typedef struct {
    fragtune_runtime *runtime;
    int rank;
    int ranks;
    int last; /* ranks - 1 */
    int workers;
} fixture;

typedef struct {
    const char *name;
    void (*run)(fixture *self);
} test_case;

#define CASE(function)      \
    {                       \
#function, function \
    }

/* Each ends with a zeroed entry. */
extern const test_case graph_cases[];
extern const test_case map_cases[];
extern const test_case loop_cases[];
extern const test_case sharing_cases[];
extern const test_case blocks_cases[];
extern const test_case balance_cases[];
extern const test_case failure_cases[];
extern const test_case misuse_cases[];
extern const test_case memory_cases[];
extern const test_case large_cases[];
extern const test_case transport_cases[];
extern const test_case thread_cases[];

_Noreturn void check_failed(const char *what, const char *file, int line);

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
#define CHECK_OK(call) CHECK((call) == FRAGTUNE_OK)

/* Collective: `status`, just returned, and the last error are the same on all ranks,
 * and as given. */
#define CHECK_FAILURE(status, expected, text) \
    check_failure(status, expected, text, __FILE__, __LINE__)
void check_failure(int status, int expected, const char *text, const char *file, int line);

/* Collective: a phase with data that crosses the ranks gives the right answer and
 * leaves nothing. */
void check_still_works(fixture *self);

/* The kernel "sum": each output is an int64_t, the argument (if any) plus all the inputs.
 * The kernel "where": each output is the rank that it ran on, after a sleep of as many
 * microseconds as the argument says (if any). */

/* Spawns one of those with an argument, at most one input and at most one output. */
int spawn_simple(fixture *self, fragtune_fragment fragment, int64_t argument,
                 const fragtune_data *input, const fragtune_data *output);

/* A fragment of `kernel`, pinned to a rank. */
fragtune_fragment pinned_to(const char *kernel, int place);

void put_number(fixture *self, const fragtune_data *data, int64_t number);

/* Collective: fetches one int64_t on all ranks, which ends the phase. */
int64_t fetch_number(fixture *self, const fragtune_data *data);

int write_number(fragtune_call *call, int64_t number);
void sleep_us(int64_t duration_us);

fragtune_statistics statistics_of(fixture *self);
/* Collective. */
uint64_t sum_over_ranks(uint64_t value);

#endif
