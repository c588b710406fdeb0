/* The functions and call stacks of a profile, in memory. */
#ifndef FT_ANALYZER_PROFILE_STACKS_H
#define FT_ANALYZER_PROFILE_STACKS_H

#include "analyzer/profile/profile.h"

typedef struct {
    char *name;
    char *location;
    bool is_system;
} ft_stack_function;

typedef struct {
    uint32_t caller; /* a lower index, or FT_NONE */
    uint32_t function;
    uint32_t own; /* the innermost frame from here outward that is the program's, if any is */
    char *location;
} ft_stack_frame;

typedef struct {
    ft_stack_function *functions;
    ft_stack_frame *frames;
    uint32_t function_count;
    uint32_t frame_count;
} ft_stacks;

enum {
    FT_MOST_STACK_DEPTH = 512
};

/* Free the result even on failure. */
int ft_stacks_read(const ft_profile *profile, ft_stacks *stacks, ft_error *error);
void ft_stacks_free(ft_stacks *stacks);

/* Lists the functions that lead to a frame, the outermost first, and gives their number. What
 * starts the thread is left out. */
size_t ft_stack_path(const ft_stacks *stacks, uint32_t frame,
                     uint32_t path[static FT_MOST_STACK_DEPTH]);

#endif
