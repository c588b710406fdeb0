/*
 * What fragtune and its rank agent agree on. The variables travel as one text of records, each a
 * kind's letter and KEY=value, and each ended by '/'. Any byte of a record may be written \xNN.
 */
#ifndef FRAGTUNE_LAUNCH_PACKED_H
#define FRAGTUNE_LAUNCH_PACKED_H

#include <stdbool.h>

#include "launch/bare.h"

#define FT_AGENT_NAME "fragtune-rank-agent"
#define FT_PACKED_FOR_OPEN_MPI "OMPI_FRAGTUNE_VARIABLES"
#define FT_PACKED_FOR_SLURM "SLURM_FRAGTUNE_VARIABLES"
#define FT_USER_PROLOG_VARIABLE "SLURM_FRAGTUNE_USER_PROLOG"
/* In a rank: the agent has told the user that the launch's value won over a default. */
#define FT_NOTICED_VARIABLE "OMPI_FRAGTUNE_NOTICED"

enum {
    FT_PACKED_FORCED = 'f',    /* replaces the rank's value */
    FT_PACKED_DEFAULT = 'd',   /* yields to it, with a notice */
    FT_PACKED_INHERITED = 'i', /* yields to it silently, as it would without fragtune */
    FT_PACKED_ENTRY = 'e'      /* goes to the front of a ':'-separated list */
};

/* Whether a command's word is among the options and assignments of an `env`, as opposed to being an
 * argument of a program. */
static inline bool ft_is_word_of_env(char *const *words, size_t index)
{
    bool is_inside = false;
    for (size_t i = 0; i < index; i++) {
        const char *word = words[i];
        const char *name = word;
        while (name[ft_span(name, '/')]) {
            name += ft_span(name, '/') + 1;
        }
        bool is_operand =
            is_inside && (ft_is_same(words[i - 1], "-u") || ft_is_same(words[i - 1], "-C"));
        is_inside = ft_is_same(name, "env") || is_operand ||
                    (is_inside && (*word == '-' || word[ft_span(word, '=')]));
    }
    return is_inside;
}

#endif
