#include "collector/cfi.h"

#include <string.h>

/* The DW_CFA_ instructions. The last three hold an operand in their low six bits. */
enum {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SIGNED = 0x11,
    DEF_CFA_SIGNED = 0x12,
    DEF_CFA_OFFSET_SIGNED = 0x13,
    VALUE_OFFSET = 0x14,
    VALUE_EXPRESSION = 0x16,
    NEGATE_RETURN_STATE = 0x2d,
    ARGUMENTS_SIZE = 0x2e,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    OPERAND_MASK = 0x3f
};

enum {
    MOST_REMEMBERED = 3
};

static uint64_t read_leb128(const uint8_t **at, unsigned *bits)
{
    uint64_t value = 0;
    uint8_t byte = 0;
    do {
        byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << *bits;
        *bits += 7;
    } while (byte & 0x80 && *bits < 64);
    return value;
}

uint64_t ft_cfi_unsigned(const uint8_t **at)
{
    return read_leb128(at, &(unsigned){0});
}

int64_t ft_cfi_signed(const uint8_t **at)
{
    unsigned bits = 0;
    uint64_t value = read_leb128(at, &bits);
    bool is_negative = bits < 64 && (*at)[-1] & 0x40;
    return (int64_t)(is_negative ? value | UINT64_MAX << bits : value);
}

static uint64_t read_fixed(const uint8_t **at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

/* A pointer in one of the DW_EH_PE_ encodings, as it stands: only lengths are needed here. */
static uint64_t read_encoded(const uint8_t **at, uint8_t encoding)
{
    static const uint8_t sizes[8] = {sizeof(void *), 0, 2, 4, 8};
    size_t size = sizes[encoding & 7];
    return size > 0 ? read_fixed(at, size) : ft_cfi_unsigned(at);
}

/* The index ends in a sorted table of pairs: a function's start and its entry. */
static const uint8_t *search_index(const uint8_t *index, uintptr_t address, uintptr_t *start)
{
    /* The version, and the encodings that every linker uses. */
    static const uint8_t usual_head[] = {1, 0x1b, 0x03, 0x3b};
    if (index == NULL || memcmp(index, usual_head, sizeof usual_head) != 0) {
        return NULL;
    }
    const int32_t *words = (const int32_t *)(const void *)index;
    const int32_t *pairs = words + 3;
    intptr_t wanted = (intptr_t)(address - (uintptr_t)index);
    size_t low = 0;
    for (size_t high = (uint32_t)words[2]; low < high;) {
        size_t middle = (low + high) / 2;
        if (pairs[2 * middle] <= wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == 0) {
        return NULL;
    }
    *start = (uintptr_t)(index + pairs[2 * low - 2]);
    return index + pairs[2 * low - 1];
}

/* Reads the part that many functions' entries share (the CIE). */
static bool read_shared_part(const uint8_t *at, ft_cfi_function *function, uint8_t *encoding)
{
    uint64_t length = read_fixed(&at, 4);
    function->shared_program.end = at + length;
    at += 4;
    uint8_t version = *at++;
    const char *letters = (const char *)at;
    if (length == UINT32_MAX || letters[0] != 'z') {
        return false;
    }
    at += strlen(letters) + 1;
    function->code_factor = ft_cfi_unsigned(&at);
    function->data_factor = ft_cfi_signed(&at);
    function->return_register = version == 1 ? *at++ : ft_cfi_unsigned(&at);
    uint64_t extra_bytes = ft_cfi_unsigned(&at);
    function->shared_program.begin = at + extra_bytes;
    function->is_signal_return = strchr(letters, 'S') != NULL;
    for (const char *letter = letters; *letter != 0; letter++) {
        if (*letter == 'R') {
            *encoding = *at++;
        } else if (*letter == 'L') {
            at++;
        } else if (*letter == 'P') {
            uint8_t personality_encoding = *at++;
            read_encoded(&at, personality_encoding);
        }
    }
    return function->return_register < FT_REGISTER_COUNT;
}

bool ft_cfi_find(const uint8_t *index, uintptr_t address, ft_cfi_function *function)
{
    const uint8_t *at = search_index(index, address, &function->start);
    uint64_t length = at != NULL ? read_fixed(&at, 4) : UINT32_MAX;
    if (length == UINT32_MAX) {
        return false;
    }
    function->index = index;
    function->own_program.end = at + length;
    const uint8_t *shared_part = at;
    shared_part -= read_fixed(&at, 4);
    uint8_t encoding = 0;
    if (!read_shared_part(shared_part, function, &encoding)) {
        return false;
    }
    read_encoded(&at, encoding);
    uint64_t code_bytes = read_encoded(&at, encoding);
    uint64_t extra_bytes = ft_cfi_unsigned(&at);
    function->own_program.begin = at + extra_bytes;
    return address - function->start < code_bytes;
}

typedef struct interpreter {
    const ft_cfi_function *function;
    const uint8_t *at;
    uintptr_t location;
    ft_cfi_rules *rules;
    ft_cfi_rules initial;
    ft_cfi_rules remembered[MOST_REMEMBERED];
    size_t remembered_count;
} interpreter;

/* Vector registers play no part in finding a caller. */
static void set_rule(interpreter *state, uint64_t number, ft_cfi_rule_kind kind, int64_t value)
{
    if (number < FT_REGISTER_COUNT) {
        state->rules->registers[number] = (ft_cfi_rule){kind, (int32_t)value};
    }
}

static int32_t skip_expression(interpreter *state)
{
    int32_t position = (int32_t)(state->at - state->function->index);
    uint64_t length = ft_cfi_unsigned(&state->at);
    state->at += length;
    return position;
}

static bool change_register(interpreter *state, uint8_t code, uint64_t number)
{
    const int64_t factor = state->function->data_factor;
    switch (code) {
    case OFFSET:
    case OFFSET_EXTENDED:
    case VALUE_OFFSET:
        set_rule(state, number, code == VALUE_OFFSET ? FT_CFI_IS_OFFSET : FT_CFI_AT_OFFSET,
                 (int64_t)ft_cfi_unsigned(&state->at) * factor);
        return true;
    case OFFSET_EXTENDED_SIGNED:
        set_rule(state, number, FT_CFI_AT_OFFSET, ft_cfi_signed(&state->at) * factor);
        return true;
    case RESTORE:
    case RESTORE_EXTENDED:
        if (number < FT_REGISTER_COUNT) {
            state->rules->registers[number] = state->initial.registers[number];
        }
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set_rule(state, number, code == UNDEFINED ? FT_CFI_UNDEFINED : FT_CFI_UNCHANGED, 0);
        return true;
    case REGISTER:
        set_rule(state, number, FT_CFI_IN_REGISTER, (int64_t)ft_cfi_unsigned(&state->at));
        return true;
    case EXPRESSION:
    case VALUE_EXPRESSION:
        set_rule(state, number, code == EXPRESSION ? FT_CFI_AT_EXPRESSION : FT_CFI_IS_EXPRESSION,
                 skip_expression(state));
        return true;
    default:
        return false;
    }
}

static void change_cfa(interpreter *state, uint8_t code)
{
    ft_cfi_rules *rules = state->rules;
    if (code == DEF_CFA_EXPRESSION) {
        rules->cfa = (ft_cfi_rule){FT_CFI_IS_EXPRESSION, skip_expression(state)};
    } else if (code == DEF_CFA || code == DEF_CFA_SIGNED || code == DEF_CFA_REGISTER) {
        rules->cfa = (ft_cfi_rule){FT_CFI_IN_REGISTER, (int32_t)ft_cfi_unsigned(&state->at)};
    }
    if (code == DEF_CFA || code == DEF_CFA_OFFSET) {
        rules->cfa_offset = (int64_t)ft_cfi_unsigned(&state->at);
    } else if (code == DEF_CFA_SIGNED || code == DEF_CFA_OFFSET_SIGNED) {
        rules->cfa_offset = ft_cfi_signed(&state->at) * state->function->data_factor;
    }
}

static bool run_instruction(interpreter *state)
{
    uint8_t byte = *state->at++;
    uint8_t code = byte > OPERAND_MASK ? byte & (uint8_t)~OPERAND_MASK : byte;
    switch (code) {
    case NOP:
    case NEGATE_RETURN_STATE:
        return true;
    case ARGUMENTS_SIZE:
        ft_cfi_unsigned(&state->at);
        return true;
    case ADVANCE:
        state->location += (byte & OPERAND_MASK) * state->function->code_factor;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        state->location +=
            read_fixed(&state->at, (size_t)1 << (code - ADVANCE_1)) * state->function->code_factor;
        return true;
    case REMEMBER_STATE:
        if (state->remembered_count == MOST_REMEMBERED) {
            return false;
        }
        state->remembered[state->remembered_count++] = *state->rules;
        return true;
    case RESTORE_STATE:
        if (state->remembered_count == 0) {
            return false;
        }
        *state->rules = state->remembered[--state->remembered_count];
        return true;
    case DEF_CFA:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_EXPRESSION:
    case DEF_CFA_SIGNED:
    case DEF_CFA_OFFSET_SIGNED:
        change_cfa(state, code);
        return true;
    case OFFSET:
    case RESTORE:
        return change_register(state, code, byte & OPERAND_MASK);
    default:
        return change_register(state, code, ft_cfi_unsigned(&state->at));
    }
}

static bool run_program(interpreter *state, const uint8_t *begin, const uint8_t *end,
                        uintptr_t address)
{
    state->initial = *state->rules;
    for (state->at = begin; state->at < end && state->location <= address;) {
        if (!run_instruction(state)) {
            return false;
        }
    }
    return true;
}

bool ft_cfi_rules_at(const ft_cfi_function *function, uintptr_t address, ft_cfi_rules *rules)
{
    interpreter state;
    state.function = function;
    state.location = function->start;
    state.rules = rules;
    state.remembered_count = 0;
    *rules = (ft_cfi_rules){0};
    return run_program(&state, function->shared_program.begin, function->shared_program.end,
                       address) &&
           run_program(&state, function->own_program.begin, function->own_program.end, address);
}
