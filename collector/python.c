#include "collector/python.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/array.h"
#include "common/hash.h"

enum {
    ABSENT = 255,
    /* These are the same in every version. */
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    BYTES_CONTENT = 32,
    TEXT_FLAGS = 32,
    FIRST_INTERNAL_OWNER = 3, /* from 3.12, the interpreter has frames of its own */
    FRAME_BYTES = 128,
    CODE_BYTES = 144,
    MOST_LINE_TABLE_BYTES = 1 << 20
};

/* Where CPython's headers put each field, on a 64-bit machine. */
typedef struct layout {
    uint8_t minor_version;
    uint8_t thread_frame;
    uint8_t link_frame; /* in 3.11 and 3.12, the thread points to a struct that points to it */
    uint8_t frame_caller;
    uint8_t frame_code;
    uint8_t frame_instruction; /* a pointer if there is `code_instructions`, and else an int */
    uint8_t frame_owner;
    uint8_t code_file;
    uint8_t code_name;
    uint8_t code_first_line;
    uint8_t code_line_table;
    uint8_t code_instructions;
    uint8_t ascii_content;
    uint8_t text_content;
} layout;

static const layout LAYOUTS[] = {
    {6, 24, ABSENT, 24, 32, 120, ABSENT, 96, 104, 36, 112, ABSENT, 48, 72},
    {7, 24, ABSENT, 24, 32, 104, ABSENT, 96, 104, 36, 112, ABSENT, 48, 72},
    {8, 24, ABSENT, 24, 32, 104, ABSENT, 104, 112, 40, 120, ABSENT, 48, 72},
    {9, 24, ABSENT, 24, 32, 104, ABSENT, 104, 112, 40, 120, ABSENT, 48, 72},
    {10, 24, ABSENT, 24, 32, 96, ABSENT, 104, 112, 40, 120, ABSENT, 48, 72},
    {11, 56, 8, 48, 32, 56, 69, 112, 128, 72, 136, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 70, 112, 128, 68, 136, 192, 40, 56},
    {13, 72, ABSENT, 8, 0, 56, 70, 112, 128, 68, 136, 200, 40, 56},
    {14, 72, ABSENT, 8, 0, 56, 74, 112, 128, 68, 136, 208, 40, 56},
};

static struct {
    const layout *layout; /* NULL if there is nothing to read */
    pid_t process;
    void *(*this_thread)(void);
    int (*line_at)(void *code, int offset);
    uintptr_t code_type;
    uintptr_t bytes_type;
    atomic_bool is_layout_proven;
} python;

typedef bool reader(void *to, uintptr_t from, size_t size);

/* NOLINTBEGIN(performance-no-int-to-ptr): the interpreter's pointers are kept as numbers */
static bool read_carefully(void *to, uintptr_t from, size_t size)
{
    const struct iovec local = {to, size};
    const struct iovec remote = {(void *)from, size};
    return process_vm_readv(python.process, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool read_directly(void *to, uintptr_t from, size_t size)
{
    memcpy(to, (const void *)from, size);
    return true;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static uintptr_t word_at(const uint8_t *object, size_t offset)
{
    uintptr_t word = 0;
    memcpy(&word, object + offset, sizeof word);
    return word;
}

static bool find_symbol(const char *name, void *pointer)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(pointer, &symbol, sizeof symbol);
    return symbol != NULL;
}

bool ft_python_start(void)
{
    const char *(*get_version)(void) = NULL;
    bool has_python = find_symbol("Py_GetVersion", &get_version) &&
                      find_symbol("PyGILState_GetThisThreadState", &python.this_thread) &&
                      find_symbol("PyCode_Addr2Line", &python.line_at) &&
                      find_symbol("PyCode_Type", &python.code_type) &&
                      find_symbol("PyBytes_Type", &python.bytes_type);
    dlerror();
    if (!has_python) {
        return true;
    }
    python.process = getpid();
    const char *version = get_version();
    if (strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading") != NULL ||
        !read_carefully(&(char){0}, (uintptr_t)version, 1)) {
        return false;
    }
    for (size_t i = 0; i < FT_COUNT_OF(LAYOUTS); i++) {
        if (LAYOUTS[i].minor_version == strtol(version + 2, NULL, 10)) {
            python.layout = &LAYOUTS[i];
        }
    }
    return python.layout != NULL;
}

uintptr_t ft_python_interpreter(void)
{
    return python.layout != NULL ? (uintptr_t)python.line_at : 0;
}

uintptr_t ft_python_thread(void)
{
    return python.layout != NULL ? (uintptr_t)python.this_thread() : 0;
}

static ft_python_frame position_of(const uint8_t *frame)
{
    const layout *fields = python.layout;
    /* From 3.14, the low bits say how the reference is counted. */
    uintptr_t code = word_at(frame, fields->frame_code) & ~(uintptr_t)3;
    uintptr_t instruction = word_at(frame, fields->frame_instruction);
    if (fields->code_instructions != ABSENT) {
        return (ft_python_frame){code, (int32_t)(instruction - code - fields->code_instructions)};
    }
    return (ft_python_frame){code, (int32_t)instruction * (fields->minor_version == 10 ? 2 : 1)};
}

static void walk(reader *read, uintptr_t thread, ft_python_stack *stack)
{
    const layout *fields = python.layout;
    uintptr_t next = 0;
    stack->count = 0;
    stack->is_whole = false;
    if (thread == 0 || !read(&next, thread + fields->thread_frame, sizeof next) ||
        (fields->link_frame != ABSENT &&
         (next == 0 || !read(&next, next + fields->link_frame, sizeof next)))) {
        return;
    }
    const bool has_owner = fields->frame_owner != ABSENT;
    const size_t size = has_owner ? fields->frame_owner + 1U : fields->frame_instruction + 8U;
    for (size_t steps = 0; next != 0; steps++) {
        uint8_t frame[FRAME_BYTES];
        if (stack->count == FT_MOST_PYTHON_FRAMES || steps > 2 * FT_MOST_PYTHON_FRAMES ||
            !read(frame, next, size)) {
            return;
        }
        if (!has_owner || frame[fields->frame_owner] < FIRST_INTERNAL_OWNER) {
            stack->frames[stack->count++] = position_of(frame);
        }
        next = word_at(frame, fields->frame_caller);
    }
    stack->is_whole = true;
}

void ft_python_walk(uintptr_t thread, ft_python_stack *stack)
{
    walk(read_carefully, thread, stack);
}

void ft_python_walk_own(ft_python_stack *stack)
{
    bool is_proven = python.is_layout_proven;
    walk(is_proven ? read_directly : read_carefully, ft_python_thread(), stack);
    if (!is_proven && stack->is_whole && stack->count > 0 &&
        ft_python_identify(stack->frames[stack->count - 1]) != 0) {
        python.is_layout_proven = true;
    }
}

static bool read_code(ft_python_frame frame, uint8_t code[static CODE_BYTES])
{
    return read_carefully(code, frame.code, CODE_BYTES) &&
           word_at(code, OBJECT_TYPE) == python.code_type;
}

uint64_t ft_python_identify(ft_python_frame frame)
{
    const layout *fields = python.layout;
    uint8_t code[CODE_BYTES];
    if (!read_code(frame, code)) {
        return 0;
    }
    const uintptr_t parts[] = {frame.code, (uintptr_t)frame.offset,
                               word_at(code, fields->code_file), word_at(code, fields->code_name),
                               word_at(code, fields->code_line_table)};
    uint64_t key = 0;
    for (size_t i = 0; i < FT_COUNT_OF(parts); i++) {
        key = ft_hash_combine(key, (uint64_t)parts[i]);
    }
    return key | 1;
}

/* The C library's encoders follow the program's locale, which need not be UTF-8. */
static char *put_utf8(char *out, uint32_t letter)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    *out++ = (char)(leads[following] | letter >> 6 * following);
    while (following-- > 0) {
        *out++ = (char)(0x80 | (letter >> 6 * following & 0x3f));
    }
    return out;
}

/* A str holds 1, 2 or 4 bytes a letter. */
static bool read_text(uintptr_t object, char *text, size_t size)
{
    uint8_t head[TEXT_FLAGS + 1];
    uint8_t letters[1024];
    if (!read_carefully(head, object, sizeof head)) {
        return false;
    }
    const size_t width = head[TEXT_FLAGS] >> 2 & 7;
    const bool is_compact = head[TEXT_FLAGS] >> 5 & 1;
    const bool is_ascii = head[TEXT_FLAGS] >> 6 & 1;
    if (!is_compact || (width != 1 && width != 2 && width != 4)) {
        return false;
    }
    size_t count = FT_MIN(word_at(head, OBJECT_LENGTH), sizeof letters / width);
    object += is_ascii ? python.layout->ascii_content : python.layout->text_content;
    if (!read_carefully(letters, object, count * width)) {
        return false;
    }
    char *out = text;
    for (size_t i = 0; i < count && out + 4 < text + size; i++) {
        uint32_t letter = 0;
        memcpy(&letter, letters + i * width, width);
        out = put_utf8(out, letter & 0x1fffff);
    }
    *out = 0;
    return true;
}

/* The table's format changes between versions, so the interpreter's own function reads it. That
 * gets a copy, since another thread may free the original meanwhile. */
static uint32_t find_line(const uint8_t *code, int64_t offset)
{
    const layout *fields = python.layout;
    const uintptr_t original = word_at(code, fields->code_line_table);
    uint8_t head[BYTES_CONTENT];
    if (!read_carefully(head, original, sizeof head) ||
        word_at(head, OBJECT_TYPE) != python.bytes_type ||
        word_at(head, OBJECT_LENGTH) > MOST_LINE_TABLE_BYTES) {
        return 0;
    }
    size_t size = BYTES_CONTENT + word_at(head, OBJECT_LENGTH);
    uint8_t *table = calloc(1, size + 32);
    int line = 0;
    if (table != NULL && read_carefully(table, original, size) &&
        word_at(table, OBJECT_LENGTH) == word_at(head, OBJECT_LENGTH)) {
        _Alignas(16) uint8_t copy[2 * CODE_BYTES] = {0};
        memcpy(copy + fields->code_first_line, code + fields->code_first_line, sizeof line);
        memcpy(copy + fields->code_line_table, &table, sizeof table);
        line = python.line_at(copy, (int)offset);
    }
    free(table);
    return line > 0 ? (uint32_t)line : 0;
}

bool ft_python_describe(ft_python_frame frame, ft_python_place *place)
{
    const layout *fields = python.layout;
    uint8_t code[CODE_BYTES];
    if (!read_code(frame, code) ||
        !read_text(word_at(code, fields->code_name), place->function, sizeof place->function) ||
        !read_text(word_at(code, fields->code_file), place->file, sizeof place->file)) {
        return false;
    }
    place->line = find_line(code, frame.offset);
    return true;
}
