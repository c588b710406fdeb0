/* Real exhaustion of a rank's address space, and a payload whose size does not fit an int. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/mpi/runtime/cases.h"

enum {
    STAMP_STRIDE = 999983, /* a prime, so that the stamps fall all over the transport's chunks */
    HEADROOM_BYTES = 32 << 20
};

/* Only stamps are written, so that the sender's other pages need never exist. */
static int stamp(fragtune_call *call, void *context)
{
    (void)context;
    size_t size = (size_t) * (const int64_t *)fragtune_arguments(call, NULL);
    unsigned char *bytes = fragtune_output(call, 0, size);
    if (!bytes) {
        return 1;
    }
    for (size_t at = (size - 1) % STAMP_STRIDE; at < size; at += STAMP_STRIDE) {
        bytes[at] = (unsigned char)(1 + at % 251);
    }
    return 0;
}

static int check_stamps(fragtune_call *call, void *context)
{
    (void)context;
    size_t size = 0;
    const unsigned char *bytes = fragtune_input(call, 0, &size);
    for (size_t at = (size - 1) % STAMP_STRIDE; at < size; at += STAMP_STRIDE) {
        CHECK(bytes[at] == 1 + at % 251);
    }
    return write_number(call, (int64_t)size);
}

static const fragtune_data SIZE = {FRAGTUNE_NAME("size"), .keep = true};

/* From rank 0 to the last. */
static void spawn_transfer(fixture *self, int64_t size)
{
    CHECK_OK(fragtune_register(self->runtime, "stamp", stamp, NULL));
    CHECK_OK(fragtune_register(self->runtime, "check", check_stamps, NULL));
    fragtune_data bulk = {FRAGTUNE_NAME("bulk"), .reads = 1};
    if (self->rank == 0) {
        CHECK_OK(spawn_simple(self, pinned_to("stamp", 0), size, NULL, &bulk));
        CHECK_OK(spawn_simple(self, pinned_to("check", self->last), 0, &bulk, &SIZE));
    }
}

static void a_payload_over_2_gib(fixture *self)
{
    const int64_t size = (INT64_C(1) << 31) + 12345;
    spawn_transfer(self, size);
    CHECK(fetch_number(self, &SIZE) == size);
}

const test_case large_cases[] = {CASE(a_payload_over_2_gib), {0}};

/* Leaves the last rank little more address space than it has; returns the limit to restore. */
static struct rlimit squeeze(const fixture *self)
{
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_AS, &before) == 0);
    char line[100];
    FILE *status = fopen("/proc/self/statm", "r");
    CHECK(status && fgets(line, sizeof line, status) && fclose(status) == 0);
    rlim_t used_bytes = strtoul(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    if (self->rank == self->last) {
        CHECK(setrlimit(RLIMIT_AS,
                        &(struct rlimit){used_bytes + HEADROOM_BYTES, before.rlim_max}) == 0);
    }
    return before;
}

static void check_out_of_memory(fixture *self, struct rlimit before)
{
    int status = fragtune_wait(self->runtime);
    CHECK(setrlimit(RLIMIT_AS, &before) == 0);
    CHECK_FAILURE(status, FRAGTUNE_ERROR_MEMORY, "memory");
    check_still_works(self);
}

static void no_memory_for_an_output(fixture *self)
{
    spawn_transfer(self, INT64_MAX);
    CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_MEMORY, "output 0 of stamp");
    check_still_works(self);
}

static void no_memory_for_an_arriving_payload(fixture *self)
{
    spawn_transfer(self, 8 * HEADROOM_BYTES);
    check_out_of_memory(self, squeeze(self));
}

static void no_memory_for_more_fragments(fixture *self)
{
    struct rlimit before = squeeze(self);
    int status = FRAGTUNE_OK;
    for (int64_t i = 0; self->rank == self->last && status == FRAGTUNE_OK; i++) {
        status = spawn_simple(self, pinned_to("sum", self->last), 0, NULL,
                              &(fragtune_data){FRAGTUNE_NAME("endless", i)});
    }
    check_out_of_memory(self, before);
}

static int keep_one_number(fragtune_call *call, void *context)
{
    (void)context;
    int64_t *scratch = fragtune_output(call, 0, HEADROOM_BYTES / 16);
    int status = scratch ? fragtune_shrink(call, 0, sizeof *scratch) : 1;
    if (status == 0) {
        *scratch = 42;
    }
    return status;
}

static void shrinking_frees_the_rest(fixture *self)
{
    CHECK_OK(fragtune_register(self->runtime, "filter", keep_one_number, NULL));
    struct rlimit before = squeeze(self);
    for (int i = 0; i < 200 && self->rank == self->last; i++) {
        CHECK_OK(spawn_simple(self, pinned_to("filter", self->last), 0, NULL,
                              &(fragtune_data){FRAGTUNE_NAME("found", i)}));
    }
    CHECK(fetch_number(self, &(fragtune_data){FRAGTUNE_NAME("found", 7)}) == 42);
    CHECK(setrlimit(RLIMIT_AS, &before) == 0);
}

static int put_a_piece(fragtune_call *call, void *context)
{
    static const char piece[1 << 20];
    (void)context;
    int64_t index = *(const int64_t *)fragtune_arguments(call, NULL);
    return fragtune_put(fragtune_call_runtime(call),
                        &(fragtune_data){FRAGTUNE_NAME("piece", index), .reads = 1}, piece,
                        sizeof piece);
}

static void producers_that_put_are_held_back(fixture *self)
{
    struct rusage before;
    struct rusage after;
    CHECK(getrusage(RUSAGE_SELF, &before) == 0);
    CHECK_OK(fragtune_register(self->runtime, "put", put_a_piece, NULL));
    for (int i = 0; i < 400 && self->rank == 0; i++) {
        CHECK_OK(spawn_simple(self, pinned_to("put", 0), i, NULL, NULL));
        CHECK_OK(spawn_simple(self, pinned_to("where", self->last), 4000,
                              &(fragtune_data){FRAGTUNE_NAME("piece", i)}, NULL));
    }
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(getrusage(RUSAGE_SELF, &after) == 0);
    CHECK(after.ru_maxrss - before.ru_maxrss < 150 << 10);
}

const test_case memory_cases[] = {
    CASE(shrinking_frees_the_rest),     CASE(producers_that_put_are_held_back),
    CASE(no_memory_for_an_output),      CASE(no_memory_for_an_arriving_payload),
    CASE(no_memory_for_more_fragments), {0}};
