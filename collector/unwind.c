#include "collector/unwind.h"

#include <pthread.h>
#include <string.h>

#include "collector/modules.h"
#include "common/array.h"

enum {
    MOST_STEPS = 1024,
    MOST_SEARCHED_WORDS = 1024,
    RED_ZONE_BYTES = 128 /* a function that calls none may keep these below the stack pointer */
};

/* The DW_OP_ operations that compilers and linkers use to describe frames. */
enum {
    DEREF = 0x06,
    AND = 0x1a,
    PLUS = 0x22,
    PLUS_CONSTANT = 0x23,
    SHIFT_LEFT = 0x24,
    AT_LEAST = 0x2a,
    FIRST_LITERAL = 0x30,
    FIRST_BASE_REGISTER = 0x70,
    NUMBERED_OPERATIONS = 32
};

typedef struct walk {
    ft_registers *registers;
    ft_stack_bounds readable;
    uintptr_t address; /* of the current frame, as in ft_native_stack */
    uintptr_t slot;    /* where that lay */
    bool has_function;
    ft_cfi_function function;
} walk;

ft_stack_bounds ft_own_stack_bounds(void)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (ft_stack_bounds){(uintptr_t)low, (uintptr_t)low + size};
}

void ft_registers_from_context(const ucontext_t *context, ft_registers *registers)
{
    *registers = (ft_registers){.known = (UINT64_C(1) << FT_REGISTER_COUNT) - 1};
#if defined __x86_64__
    static const uint8_t positions[FT_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < FT_REGISTER_COUNT; i++) {
        registers->values[i] = (uintptr_t)context->uc_mcontext.gregs[positions[i]];
    }
#elif defined __aarch64__
    memcpy(registers->values, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    registers->values[FT_STACK_POINTER] = context->uc_mcontext.sp;
    registers->values[FT_PROGRAM_COUNTER] = context->uc_mcontext.pc;
#elif defined __powerpc64__
    registers->values[FT_PROGRAM_COUNTER] = context->uc_mcontext.regs->nip;
#else
    (void)context;
#endif
}

static bool read_word(const walk *state, uintptr_t address, uintptr_t *word)
{
    if (address < state->readable.low || address >= state->readable.high ||
        address % sizeof *word != 0) {
        return false;
    }
    *word = ft_stack_word(address);
    return true;
}

static bool read_register(const walk *state, uint64_t number, uintptr_t *value)
{
    if (number >= FT_REGISTER_COUNT || !(state->registers->known >> number & 1)) {
        return false;
    }
    *value = state->registers->values[number];
    return true;
}

static bool combine(uint8_t operation, uintptr_t *left, uintptr_t right)
{
    switch (operation) {
    case AND:
        *left &= right;
        return true;
    case PLUS:
        *left += right;
        return true;
    case SHIFT_LEFT:
        *left <<= right % 64;
        return true;
    case AT_LEAST:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return false;
    }
}

/* Functions that realign the stack, signal frames and the linker's stubs need expressions. */
static bool evaluate(const walk *state, int32_t position, uintptr_t cfa, uintptr_t *result)
{
    const uint8_t *at = state->function.index + position;
    uint64_t length = ft_cfi_unsigned(&at);
    uintptr_t values[8] = {cfa};
    uintptr_t *top = values;
    bool is_sound = true;
    for (const uint8_t *end = at + length; at < end && is_sound;) {
        uint8_t operation = *at++;
        if ((uint8_t)(operation - FIRST_BASE_REGISTER) < NUMBERED_OPERATIONS) {
            is_sound = read_register(state, operation - FIRST_BASE_REGISTER, ++top);
            *top += (uintptr_t)ft_cfi_signed(&at);
        } else if ((uint8_t)(operation - FIRST_LITERAL) < NUMBERED_OPERATIONS) {
            *++top = operation - FIRST_LITERAL;
        } else if (operation == PLUS_CONSTANT) {
            *top += ft_cfi_unsigned(&at);
        } else if (operation == DEREF) {
            is_sound = read_word(state, *top, top);
        } else {
            is_sound = top > values && combine(operation, top - 1, *top);
            top -= is_sound;
        }
        is_sound = is_sound && top + 1 < values + FT_COUNT_OF(values);
    }
    *result = *top;
    return is_sound;
}

static bool find_cfa(const walk *state, const ft_cfi_rules *rules, uintptr_t *cfa)
{
    if (rules->cfa.kind == FT_CFI_IS_EXPRESSION) {
        return evaluate(state, rules->cfa.value, 0, cfa);
    }
    if (rules->cfa.kind != FT_CFI_IN_REGISTER ||
        !read_register(state, (uint64_t)rules->cfa.value, cfa)) {
        return false;
    }
    *cfa += (uintptr_t)rules->cfa_offset;
    return true;
}

/* The caller's value of a register, and in `slot` where it was saved. */
static bool restore(const walk *state, uint64_t number, ft_cfi_rule rule, uintptr_t cfa,
                    uintptr_t *value, uintptr_t *slot)
{
    switch (rule.kind) {
    case FT_CFI_UNCHANGED:
        return read_register(state, number, value);
    case FT_CFI_AT_OFFSET:
        *slot = cfa + (uintptr_t)(intptr_t)rule.value;
        return read_word(state, *slot, value);
    case FT_CFI_IS_OFFSET:
        *value = cfa + (uintptr_t)(intptr_t)rule.value;
        return true;
    case FT_CFI_IN_REGISTER:
        return read_register(state, (uint64_t)rule.value, value);
    case FT_CFI_AT_EXPRESSION:
        return evaluate(state, rule.value, cfa, slot) && read_word(state, *slot, value);
    case FT_CFI_IS_EXPRESSION:
        return evaluate(state, rule.value, cfa, value);
    default:
        return false;
    }
}

static bool find_function(uintptr_t address, ft_cfi_function *function)
{
    return ft_cfi_find(ft_modules_unwind_index(address), address, function);
}

/* Arm may keep a signature in a return address's high bits. */
static uintptr_t without_signature(uintptr_t address)
{
#ifdef __aarch64__
    return address & ((UINT64_C(1) << 48) - 1);
#else
    return address;
#endif
}

typedef enum step_result {
    STEPPED,
    AT_START,
    LOST
} step_result;

/* Moves to the caller, or leaves the state as it was. */
static step_result step(walk *state)
{
    ft_cfi_rules rules;
    uintptr_t cfa = 0;
    if (!state->has_function || !ft_cfi_rules_at(&state->function, state->address - 1, &rules)) {
        return LOST;
    }
    const uint64_t link = state->function.return_register;
    if (rules.registers[link].kind == FT_CFI_UNDEFINED) {
        return AT_START;
    }
    if (!find_cfa(state, &rules, &cfa) || cfa < state->registers->values[FT_STACK_POINTER]) {
        return LOST;
    }
    ft_registers caller = {.known = UINT64_C(1) << FT_STACK_POINTER};
    uintptr_t link_slot = 0;
    for (uint64_t number = 0; number < FT_REGISTER_COUNT; number++) {
        bool is_known = restore(state, number, rules.registers[number], cfa, &caller.values[number],
                                number == link ? &link_slot : &(uintptr_t){0});
        caller.known |= (uint64_t)is_known << number;
    }
    caller.values[FT_STACK_POINTER] = cfa;
    uintptr_t address = without_signature(caller.values[link]) + state->function.is_signal_return;
    ft_cfi_function function;
    if (!(caller.known >> link & 1) || !find_function(address - 1, &function)) {
        return LOST;
    }
    *state->registers = caller;
    *state = (walk){state->registers, state->readable, address, link_slot, true, function};
    return STEPPED;
}

/* Adds the callers of the current frame, which is the last in `stack`. */
static step_result follow(walk *state, ft_native_stack *stack, uintptr_t *slots)
{
    for (size_t steps = 0; steps < MOST_STEPS && stack->count < FT_MOST_NATIVE_FRAMES; steps++) {
        uintptr_t callee = state->function.start;
        step_result result = step(state);
        if (result != STEPPED) {
            return result;
        }
        /* The first of a recursion's frames is kept. */
        if (state->function.start != callee) {
            if (slots != NULL) {
                slots[stack->count] = state->slot;
            }
            stack->addresses[stack->count++] = state->address;
        }
    }
    return STEPPED;
}

#ifdef __x86_64__

/* NOLINTBEGIN(performance-no-int-to-ptr): these read the code that an address points to */
static bool is_linker_stub(uintptr_t address)
{
    static const uint8_t branch_target[] = {0xf3, 0x0f, 0x1e, 0xfa};
    const uint8_t *code = (const uint8_t *)address;
    if (!find_function(address, &(ft_cfi_function){0})) {
        return false;
    }
    code += memcmp(code, branch_target, sizeof branch_target) == 0 ? sizeof branch_target : 0;
    code += code[0] == 0xf2;
    return code[0] == 0xff && code[1] == 0x25;
}

/* Whether the instruction before the address is a call that could have led to the current frame. */
static bool may_have_called(const walk *state, uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)address;
    if (code[-5] == 0xe8) {
        int32_t distance = 0;
        memcpy(&distance, code - sizeof distance, sizeof distance);
        uintptr_t target = address + (uintptr_t)(intptr_t)distance;
        return is_linker_stub(target) ||
               (state->has_function ? target == state->function.start
                                    : !find_function(target, &(ft_cfi_function){0}));
    }
    for (int length = 2; length <= 7; length++) {
        if (code[-length] == 0xff && (code[1 - length] & 0x38) == 0x10) {
            return true;
        }
    }
    return false;
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* For assembly code whose tables are wrong or missing, and for a blocked thread, whose frame
 * pointer is unknown: takes the nearest return address from which the tables lead to the thread's
 * start. */
static bool search_for_caller(const walk *lost, ft_native_stack *stack)
{
    const uint32_t count = stack->count;
    uintptr_t slot = lost->registers->values[FT_STACK_POINTER];
    uintptr_t word = 0;
    for (size_t i = 0; i < MOST_SEARCHED_WORDS && read_word(lost, slot, &word);
         i++, slot += sizeof word) {
        ft_registers registers = {.known = 1 << FT_STACK_POINTER | 1 << FT_FRAME_POINTER};
        walk trial = {&registers, lost->readable, word, slot, true, {0}};
        if (!find_function(word - 1, &trial.function) || !may_have_called(lost, word)) {
            continue;
        }
        registers.values[FT_STACK_POINTER] = slot + sizeof word;
        /* A function that keeps a frame pointer saves the last one beside its return address. */
        read_word(lost, slot - sizeof word, &registers.values[FT_FRAME_POINTER]);
        stack->addresses[stack->count++] = word;
        if (follow(&trial, stack, NULL) == AT_START) {
            return true;
        }
        stack->count = count;
    }
    return false;
}

#else

static bool search_for_caller(const walk *lost, ft_native_stack *stack)
{
    (void)lost, (void)stack;
    return false;
}

#endif

void ft_unwind(ft_registers *registers, ft_stack_bounds bounds, ft_native_stack *stack,
               uintptr_t *slots)
{
    const uintptr_t pointer = registers->values[FT_STACK_POINTER];
    walk state = {.registers = registers,
                  .readable = {FT_MAX(pointer - RED_ZONE_BYTES, bounds.low), bounds.high},
                  .address = registers->values[FT_PROGRAM_COUNTER] + 1};
    stack->addresses[0] = state.address;
    stack->count = 1;
    stack->is_whole = false;
    state.has_function = find_function(state.address - 1, &state.function);
    stack->innermost_start = state.has_function ? state.function.start : 0;
    /* Nothing is known of the extent of a coroutine's stack. */
    if (pointer < bounds.low || pointer >= bounds.high) {
        return;
    }
    step_result result = follow(&state, stack, slots);
    stack->is_whole =
        result == AT_START || (result == LOST && slots == NULL && search_for_caller(&state, stack));
}
