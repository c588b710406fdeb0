/* Failures. The first on a rank stops its work and goes to the coordinator, which stops all ranks,
 * and words the first that it heard of once the phase is quiet. Sending is retried until it
 * succeeds, so the news gets through even when memory has run out. */
#ifndef FRAGTUNE_RUNTIME_CORE_FAILURE_H
#define FRAGTUNE_RUNTIME_CORE_FAILURE_H

#include "runtime/core/records.h"

enum {
    FT_FAULT_TEXT_CAPACITY = 256
};

/* A failure in terms of ids, as it travels. */
typedef struct {
    ft_failure_kind kind;
    int32_t rank;
    uint32_t group; /* 0: the program */
    int32_t status;
    uint32_t is_input;  /* of a kernel's error: the key is read, not written */
    uint32_t is_behind; /* of a cycle: the fragment may only depend on it */
    ft_key key;         /* name 0: none */
    char text[FT_FAULT_TEXT_CAPACITY];
} ft_fault;

typedef struct {
    ft_fault fault;
    bool is_cleared; /* the fragments and data are gone */
    bool is_known;   /* to the coordinator */
    int told_count;  /* on the coordinator: the ranks that it has told */
} ft_failing;

/* Both do nothing if the phase has already failed. */
void ft_fail_with(ft_core *core, const ft_fault *fault);
void ft_fail_for_memory(ft_core *core);

/* In a failed phase: frees what it can, and spreads the news; false if some could not be sent. */
bool ft_failure_poll(ft_core *core);
void ft_failure_receive(ft_core *core, const ft_record *record);

/* Frees all fragments and data. */
void ft_clear_graph(ft_core *core);

/* On the coordinator. */
void ft_failure_describe(const ft_core *core, ft_outcome *outcome);

#endif
