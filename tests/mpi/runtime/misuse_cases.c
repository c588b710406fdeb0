/* Bad arguments and calls at the wrong time. One rank errs, and all ranks learn of it. */
#include <math.h>
#include <string.h>

#include "tests/mpi/runtime/cases.h"

/* `status` is what the last rank's call returned; the others made none. */
static void check_refused(fixture *self, int status, const char *text)
{
    if (self->rank == self->last) {
        CHECK(status == FRAGTUNE_ERROR_USAGE && strstr(fragtune_last_error(), text));
    }
    CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_USAGE, text);
}

#define CHECK_REFUSED(self, call, text) \
    check_refused(self, (self)->rank == (self)->last ? (call) : 0, text)

static void bad_fragments(fixture *self)
{
    char long_name[300] = {0};
    memset(long_name, 'n', sizeof long_name - 1);
    const fragtune_data data[] = {{0},
                                  {.name = long_name},
                                  {FRAGTUNE_NAME("deep", 1, 2, 3, 4, 5)},
                                  {FRAGTUNE_NAME("x"), .home = {.place = 1}},
                                  {FRAGTUNE_NAME("x"), .reserved = {0, 1}}};
    const struct {
        fragtune_fragment fragment;
        const char *text;
    } rows[] = {
        {{0}, "names no kernel"},
        {{.kernel = "sun"}, "no kernel sun is registered; did you mean sum?"},
        {{.kernel = "sum", .argument_size = 8}, "counted, but NULL"},
        {{.kernel = "sum", .input_count = 1}, "counted, but NULL"},
        {{.kernel = "sum", .outputs = data, .output_count = SIZE_MAX}, "is a count negative?"},
        {{.kernel = "sum", .hint = {.mark = 1}}, "fragtune_on()"},
        {{.kernel = "sum", .cost = NAN}, "cost must be finite"},
        {{.kernel = "sum", .cost = -1}, "cost must be finite"},
        {{.kernel = "sum", .reserved = {1}}, "zero the struct"},
        {{.kernel = "sum", .inputs = &data[0], .input_count = 1}, "the data has no name"},
        {{.kernel = "sum", .inputs = &data[1], .input_count = 1}, "over 239 bytes"},
        {{.kernel = "sum", .outputs = &data[2], .output_count = 1}, "at most 4 indices"},
        {{.kernel = "sum", .outputs = &data[3], .output_count = 1}, "fragtune_on()"},
        {{.kernel = "sum", .outputs = &data[4], .output_count = 1}, "zero the struct"},
    };
    for (size_t i = 0; i < FT_COUNT_OF(rows); i++) {
        CHECK_REFUSED(self, fragtune_spawn(self->runtime, &rows[i].fragment), rows[i].text);
    }
    check_still_works(self);
}

static int misbehave(fragtune_call *call, void *context)
{
    (void)context;
    fragtune_runtime *runtime = fragtune_call_runtime(call);
    size_t size = 1;
    switch (*(const int64_t *)fragtune_arguments(call, NULL)) {
    case 0:
        CHECK(fragtune_wait(runtime) == FRAGTUNE_ERROR_USAGE);
        break;
    case 1:
        CHECK(fragtune_finalize(runtime) == FRAGTUNE_ERROR_USAGE);
        break;
    case 2:
        CHECK(fragtune_register(runtime, "late", misbehave, NULL) == FRAGTUNE_ERROR_USAGE);
        break;
    case 3:
        CHECK(fragtune_input(call, 0, &size) == NULL && size == 0);
        break;
    case 4:
        CHECK(fragtune_output(call, 1, 8) == NULL);
        break;
    default:
        CHECK(fragtune_output(call, 0, 8) != NULL);
    }
    write_number(call, 0);
    return 0;
}

static void bad_calls_by_kernels(fixture *self)
{
    const char *const texts[] = {"fragtune_wait may not be called by a kernel",
                                 "fragtune_finalize may not be called by a kernel",
                                 "fragtune_register may not be called by a kernel",
                                 "misbehave asks for input 0, but has only 0",
                                 "misbehave asks for output 1, but has only 1",
                                 "misbehave calls fragtune_output twice"};
    CHECK_OK(fragtune_register(self->runtime, "misbehave", misbehave, NULL));
    for (size_t i = 0; i < FT_COUNT_OF(texts); i++) {
        if (self->rank == 0) {
            CHECK_OK(spawn_simple(self, pinned_to("misbehave", self->last), (int64_t)i, NULL,
                                  &(fragtune_data){FRAGTUNE_NAME("out")}));
        }
        CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_USAGE, texts[i]);
    }
    check_still_works(self);
}

static void bad_registrations_and_data(fixture *self)
{
    fragtune_runtime *runtime = self->runtime;
    fragtune_data data = {FRAGTUNE_NAME("x")};
    CHECK_REFUSED(self, fragtune_register(runtime, "sum", misbehave, NULL), "clashes");
    CHECK_REFUSED(self, fragtune_register(runtime, "", misbehave, NULL), "has no name");
    CHECK_REFUSED(self, fragtune_register(runtime, "none", NULL, NULL), "none is NULL");
    CHECK_REFUSED(self, fragtune_put(runtime, NULL, "", 1), "the data is NULL");
    CHECK_REFUSED(self, fragtune_put(runtime, &data, NULL, 1), "the bytes are NULL");
    CHECK_REFUSED(self, fragtune_fetch(runtime, &data, NULL, 1, NULL), "the buffer is NULL");
    CHECK_REFUSED(self, fragtune_release(runtime, NULL), "the data is NULL");
    check_still_works(self);
}

static int copy_byte(const void *item, void *result, void *context)
{
    (void)context;
    *(char *)result = *(const char *)item;
    return 0;
}

static void bad_maps(fixture *self)
{
    char bytes[8] = {0};
    const struct {
        const char *name;
        fragtune_map_kernel kernel;
        size_t count;
        char *results;
        const char *text;
    } good = {"copy", copy_byte, 4, bytes + 4, NULL},
      rows[] = {{"copy", NULL, 4, bytes + 4, "the kernel is NULL"},
                {NULL, copy_byte, 4, bytes + 4, "the map has no name"},
                {"copy", copy_byte, SIZE_MAX, bytes + 4, "is it negative?"},
                {"copy", copy_byte, 4, NULL, "are NULL"}};
    for (size_t i = 0; i < FT_COUNT_OF(rows); i++) {
        __typeof__(good) row = self->rank == self->last ? rows[i] : good;
        int status = fragtune_map(self->runtime, row.name, row.kernel, NULL, row.count, bytes, 1,
                                  row.results, 1);
        CHECK_FAILURE(status, FRAGTUNE_ERROR_USAGE, rows[i].text);
    }
    check_still_works(self);
}

static void bad_starts(fixture *self)
{
    fragtune_runtime *other = self->runtime;
    CHECK_FAILURE(fragtune_init(MPI_COMM_NULL, NULL, &other), FRAGTUNE_ERROR_USAGE,
                  "MPI_COMM_NULL");
    CHECK(other == NULL);
    CHECK_FAILURE(fragtune_init(MPI_COMM_WORLD, NULL, self->rank == self->last ? NULL : &other),
                  FRAGTUNE_ERROR_USAGE, "last argument is NULL");
    const struct {
        fragtune_options options;
        const char *text;
    } rows[] = {{{.workers = -1}, "FRAGTUNE_WORKERS is -1"},
                {{.settings = "JOBS_LEFT_TRESHOLD=1"}, "did you mean JOBS_LEFT_THRESHOLD?"},
                {{.settings = "JOBS_DIFFERENCE_RATIO=5"}, "must lie between 0 and 1"},
                {{.reserved = {1}}, "zero the struct"}};
    for (size_t i = 0; i < FT_COUNT_OF(rows); i++) {
        CHECK_FAILURE(fragtune_init(MPI_COMM_WORLD, &rows[i].options, &other),
                      FRAGTUNE_ERROR_SETTINGS, rows[i].text);
    }
    CHECK_FAILURE(fragtune_wait(NULL), FRAGTUNE_ERROR_USAGE, "the runtime is NULL");
    CHECK_OK(fragtune_finalize(NULL));
}

static void a_forgotten_wait(fixture *self)
{
    CHECK_OK(spawn_simple(self, pinned_to("where", 0), 600000000, NULL, NULL));
    CHECK_FAILURE(fragtune_finalize(self->runtime), FRAGTUNE_ERROR_USAGE, "fragtune_wait first");
    self->runtime = NULL;
}

const test_case misuse_cases[] = {CASE(bad_fragments),
                                  CASE(bad_calls_by_kernels),
                                  CASE(bad_registrations_and_data),
                                  CASE(bad_maps),
                                  CASE(bad_starts),
                                  CASE(a_forgotten_wait),
                                  {0}};
