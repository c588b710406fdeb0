/*
 * Reads a module's call frame information (.eh_frame), which compilers write for exceptions and
 * which stripping leaves in place. It tells, for each instruction, where the function keeps its
 * caller's registers. Everything here is safe in a signal handler.
 */
#ifndef FRAGTUNE_COLLECTOR_CFI_H
#define FRAGTUNE_COLLECTOR_CFI_H

#include <stdbool.h>
#include <stdint.h>

/* Registers go by their DWARF numbers. The last one stands for the program counter. */
#ifdef __aarch64__
enum {
    FT_FRAME_POINTER = 29,
    FT_STACK_POINTER = 31,
    FT_PROGRAM_COUNTER = 32,
    FT_REGISTER_COUNT
};
#else
enum {
    FT_FRAME_POINTER = 6,
    FT_STACK_POINTER = 7,
    FT_PROGRAM_COUNTER = 16,
    FT_REGISTER_COUNT
};
#endif

/* The CFA, or canonical frame address, is the caller's stack pointer. */
typedef enum ft_cfi_rule_kind {
    FT_CFI_UNCHANGED,
    FT_CFI_UNDEFINED,
    FT_CFI_AT_OFFSET, /* saved at the CFA plus `value` */
    FT_CFI_IS_OFFSET,
    FT_CFI_IN_REGISTER,
    FT_CFI_AT_EXPRESSION, /* the expression lies `value` bytes from the module's index */
    FT_CFI_IS_EXPRESSION
} ft_cfi_rule_kind;

typedef struct ft_cfi_rule {
    ft_cfi_rule_kind kind;
    int32_t value;
} ft_cfi_rule;

typedef struct ft_cfi_rules {
    ft_cfi_rule cfa; /* IN_REGISTER, plus cfa_offset; or IS_EXPRESSION */
    int64_t cfa_offset;
    ft_cfi_rule registers[FT_REGISTER_COUNT];
} ft_cfi_rules;

/* One function's entry. */
typedef struct ft_cfi_function {
    const uint8_t *index; /* the module's .eh_frame_hdr */
    uintptr_t start;
    bool is_signal_return; /* its caller was interrupted, and made no call */
    uint64_t return_register;
    uint64_t code_factor;
    int64_t data_factor;
    struct {
        const uint8_t *begin;
        const uint8_t *end;
    } shared_program, own_program;
} ft_cfi_function;

/* False if the module's index, which may be NULL, has no function at this address. */
bool ft_cfi_find(const uint8_t *index, uintptr_t address, ft_cfi_function *function);

/* The rules in force at an address of the function. False if they cannot be understood. */
bool ft_cfi_rules_at(const ft_cfi_function *function, uintptr_t address, ft_cfi_rules *rules);

/* These read a LEB128 number, and move past it. */
uint64_t ft_cfi_unsigned(const uint8_t **at);
int64_t ft_cfi_signed(const uint8_t **at);

#endif
