/* What a question makes of each computation, before any is evened out. Private to whatif/. */
#ifndef FT_ANALYZER_WHATIF_WORK_H
#define FT_ANALYZER_WHATIF_WORK_H

#include "analyzer/whatif/question.h"

/* Shares of a computation's recorded length, or else nanoseconds. */
typedef struct {
    double kept;   /* once it is faster */
    double evened; /* the part of that which is to be balanced */
} ft_work_parts;

/* A group's long computations may hold other functions than its short ones. */
typedef struct {
    uint32_t last_class; /* of lengths; FT_NONE for a group's last band */
    uint32_t samples;
    ft_work_parts shares;
} ft_length_band;

typedef struct {
    const ft_plain_program *program;
    bool balances;
    bool names_region;
    ft_work_parts *of_groups; /* by regions and "all"; the last is for computations without one */
    /* The rest is by functions. */
    FT_ARRAY(ft_length_band) bands;
    ft_id_map first_bands;     /* by rank and group */
    ft_work_parts *of_periods; /* by rank and period, from the gaps' samples; NULL without gaps */
    bool names_function;
    double samples; /* in all, inside the functions, and of those in the stretches */
    double samples_inside;
    double detailed_samples_inside;
} ft_changed_work;

/* Free the result even on failure. */
int ft_changed_work_prepare(ft_changed_work *work, const ft_plain_program *program,
                            const ft_question *question, ft_error *error);
void ft_changed_work_free(ft_changed_work *work);

/* In nanoseconds. */
ft_work_parts ft_parts_of(const ft_changed_work *work, uint32_t rank, uint32_t period,
                          const ft_streamed_call *call);

#endif
