/*
 * The variables that a search may set, and their values. A point of the space is one position from
 * 0 to 1 for each; positions that give the same values are the same point.
 */
#ifndef FRAGTUNE_TUNER_SEARCH_SPACE_H
#define FRAGTUNE_TUNER_SEARCH_SPACE_H

#include "common/assignments.h"
#include "common/error.h"

enum {
    FT_SPACE_MOST_PARAMETERS = 16
};

typedef enum ft_parameter_kind {
    FT_PARAMETER_LIST,
    FT_PARAMETER_INTEGER,
    FT_PARAMETER_REAL,
} ft_parameter_kind;

typedef struct ft_parameter {
    char *name;
    ft_parameter_kind kind;
    bool logarithmic;
    double low;
    double high;
    FT_ARRAY(char *) values; /* of a list */
} ft_parameter;

/* A zeroed space is empty. Parameters are kept by name, so their order of adding does not count. */
typedef struct ft_space {
    ft_parameter parameters[FT_SPACE_MOST_PARAMETERS];
    size_t count;
} ft_space;

/* Adds NAME=1..64, NAME=0.0..1.0, NAME=1024..65536:log or NAME=a,b,c, where "\," is a comma. */
int ft_space_add(ft_space *space, const char *specification, ft_error *error);

/* How many points there are; INFINITY with a real parameter. */
double ft_space_size(const ft_space *space);

/* Appends each parameter's value. Returns -1 when out of memory. */
int ft_space_point(const ft_space *space, const double *position, ft_assignments *point);

/* Writes one line that is the same for the same space, and for no other. */
void ft_space_write(FILE *stream, const ft_space *space);

/* "A=1 B='x y'", for the caller to free; NULL when out of memory. */
char *ft_point_text(const ft_assignments *point);

void ft_space_free(ft_space *space);

#endif
