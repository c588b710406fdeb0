/* Plays a script on the real runtime. A fragment takes its recorded time, and reads and writes
 * payloads of the recorded sizes. Its duration is known to its kernel alone. */
#ifndef FRAGTUNE_TUNER_REHEARSE_PLAY_H
#define FRAGTUNE_TUNER_REHEARSE_PLAY_H

#include <fragtune/runtime.h>

#include "tuner/replay/fragments/script.h"

typedef struct {
    const ft_script *script;
    int rank;
    bool computes; /* fragments keep a core busy, rather than sleep */
} ft_rehearsal;

/* Collective. `elapsed_s` runs from the first put or spawn of any rank to this rank's last wait.
 * Where the runtime has printed why it failed, the message is empty. */
int ft_rehearse(const ft_rehearsal *rehearsal, fragtune_runtime *runtime, double *elapsed_s,
                ft_error *error);

/* The same for a program on blocks. */
int ft_rehearse_blocks(const ft_rehearsal *rehearsal, fragtune_runtime *runtime, double *elapsed_s,
                       ft_error *error);

/* Sleeps or computes until `duration_ns` after `start_ns`. It makes up for earlier overruns. */
void ft_rehearsal_take_time(const ft_rehearsal *rehearsal, int64_t start_ns, int64_t duration_ns);

#endif
