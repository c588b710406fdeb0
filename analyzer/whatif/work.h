/* The length of each computation under a question's changes. Private to whatif/. */
#ifndef FT_ANALYZER_WHATIF_WORK_H
#define FT_ANALYZER_WHATIF_WORK_H

#include "analyzer/whatif/question.h"

/* Of the threads that have some of the work in one step. */
typedef struct {
    float sum_ns;
    uint32_t threads; /* FT_NONE if the step holds a gap */
} ft_step_work;

typedef struct {
    const ft_plain_program *program;
    const ft_question *question;
    ft_work_shares shares[FT_MOST_CHANGES];
    bool is_evened[FT_MOST_CHANGES]; /* the same work is balanced too */
    ft_step_work *steps;             /* NULL unless something is balanced */
} ft_changed_work;

/* Reads one step ahead of a thread's replay. */
typedef struct {
    ft_stream_reader reader;
    ft_streamed_call next;
    bool has_next;
    uint32_t step;  /* plus 1 */
    double room_ns; /* in that step: the computations that can take evened work */
} ft_look_ahead;

/* Free the result even on failure. */
int ft_changed_work_prepare(ft_changed_work *work, const ft_plain_program *program,
                            const ft_question *question, ft_query *rows, ft_error *error);
void ft_changed_work_free(ft_changed_work *work);

void ft_start_reading(ft_stream_reader *reader, const ft_program_thread *thread, ft_query *rows);
void ft_look_ahead_start(ft_look_ahead *ahead, const ft_program_thread *thread, ft_query *rows);

/* For each call of a thread in turn. `ahead` is NULL unless something is balanced. */
int64_t ft_changed_useful_ns(const ft_changed_work *work, uint32_t rank,
                             const ft_streamed_call *call, ft_look_ahead *ahead);

#endif
