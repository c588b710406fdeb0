/* Reads the Python frames of a thread, in a process that runs CPython 3.6 to 3.14. It calls nothing
 * that needs the interpreter's lock, and asks the kernel for any memory that may be in flux. */
#ifndef FRAGTUNE_COLLECTOR_PYTHON_H
#define FRAGTUNE_COLLECTOR_PYTHON_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FT_MOST_PYTHON_FRAMES = 32
};

typedef struct ft_python_frame {
    uintptr_t code; /* the code object */
    int64_t offset; /* of its current instruction, in bytes */
} ft_python_frame;

typedef struct ft_python_stack {
    uint32_t count;
    bool is_whole;
    ft_python_frame frames[FT_MOST_PYTHON_FRAMES]; /* the innermost first */
} ft_python_stack;

typedef struct ft_python_place {
    char function[256];
    char file[1024];
    uint32_t line;
} ft_python_place;

/* Looks for an interpreter. False if there is one whose frames cannot be read. */
bool ft_python_start(void);

/* An address in the interpreter's own code, or 0 if there is no interpreter. */
uintptr_t ft_python_interpreter(void);

/* The calling thread's state, or 0. This and the next are safe in a signal handler. */
uintptr_t ft_python_thread(void);

/* The frames of any thread, at any instant. */
void ft_python_walk(uintptr_t thread, ft_python_stack *stack);

/* The same for the calling thread, from a function that Python has called. It is far quicker. */
void ft_python_walk_own(ft_python_stack *stack);

/* A number that stands for the frame's place in the source, or 0 if its code is gone. */
uint64_t ft_python_identify(ft_python_frame frame);

bool ft_python_describe(ft_python_frame frame, ft_python_place *place);

#endif
