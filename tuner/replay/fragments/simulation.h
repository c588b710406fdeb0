/* The state of one replay, shared by its parts and by nothing else:
 *   replay.c     runs the clock, and sums up;
 *   program.c    does what the recorded program and its kernels did: puts, spawns and waits;
 *   rank.c       does what the real driver does: runs fragments, looks for messages, naps;
 *   processor.c  charges ranks for the driver's own work;
 *   mail.c       carries messages between the cores. */
#ifndef FRAGTUNE_TUNER_REPLAY_FRAGMENTS_SIMULATION_H
#define FRAGTUNE_TUNER_REPLAY_FRAGMENTS_SIMULATION_H

#include "common/random.h"
#include "runtime/core/core.h"
#include "tuner/replay/engine/network.h"
#include "tuner/replay/fragments/noise.h"
#include "tuner/replay/fragments/replay.h"

enum {
    FT_STEP_WORKER = FT_STEP_FIRST_OF_DRIVER, /* a worker's fragment spawns another, or ends */
    FT_STEP_LOOK,                             /* a rank looks for messages and timers */
    FT_STEP_WAIT                              /* a rank's program enters its wait */
};

typedef struct ft_simulation ft_simulation;

typedef struct {
    bool busy;
    ft_execution job;
    uint32_t fragment; /* FT_NONE for a batch of a map */
    int64_t start_ns;
    int64_t end_ns;
    int64_t due_ns;  /* of its next step */
    int64_t lost_ns; /* to the helper, which shares its core */
    double stretch;  /* of the recorded times, by noise */
    ft_cues children;
    const uint64_t *output_bytes;
} ft_virtual_worker;

typedef struct {
    ft_simulation *simulation;
    ft_core *core;
    const ft_core_counters *counters;
    ft_virtual_worker *workers;
    uint32_t number;
    uint32_t phase;
    int free_workers;
    bool waiting;     /* inside the program's wait */
    int64_t clock_ns; /* until when the driver's own work keeps it busy */
    int64_t look_ns;  /* its next look for messages, or FT_NEVER */
    int64_t heard_ns; /* of its last message; naps grow with the silence */
    int64_t idle_since_ns;
    int64_t accounted_ns;
    uint64_t plan_steps;
    uint64_t received_bytes;      /* of data, in this phase */
    uint64_t most_received_bytes; /* in any phase: memory that it need not fault in again */
    uint32_t first_parcel;        /* the inbox */
    uint32_t last_parcel;
    uint32_t inbound_payloads;  /* messages with data that are on their way here */
    uint32_t uncopied_messages; /* that it has sent through memory */
} ft_virtual_rank;

/* A message between its sending and its receipt. Parcels are numbered from 1. */
typedef struct {
    ft_message *message; /* NULL while the parcel is free */
    uint64_t bytes;
    uint64_t unsent_bytes;
    bool at_sender; /* the receiver has asked for more */
    uint32_t next;
} ft_parcel;

struct ft_simulation {
    const ft_script *script;
    const ft_graph *graph;
    ft_noise noise;
    ft_random random;
    int worker_count;

    ft_links links;
    bool has_helper;
    int64_t fragment_cost_ns;
    int64_t message_cost_ns;
    double plan_step_s;
    double copy_s_per_byte;
    double receive_s_per_byte; /* through memory, into pages that the rank has used before */

    int64_t now_ns; /* of the step that is being taken */
    ft_agenda agenda;
    ft_network *network;
    ft_virtual_rank *ranks;
    ft_virtual_worker *workers;
    FT_ARRAY(ft_parcel) parcels;
    uint32_t first_free_parcel;

    uint32_t *group_ids;
    uint32_t data_name;
    ft_key *inputs; /* room for one spawn */
    ft_output *outputs;
    unsigned char *arguments;

    uint32_t finished_ranks;
    int64_t last_end_ns;
    int64_t phase_end_ns; /* on rank 0 */
    double gaps_s;        /* what the phases so far stand for beside themselves */
    ft_time_split totals; /* over all workers */
    ft_outcome outcome;   /* of the phase that ended last */
};

/* program.c */
int ft_program_prepare(ft_simulation *simulation);
void ft_program_release(ft_simulation *simulation);
/* The rank's program goes on, from its start or the end of a wait, towards its next wait. */
void ft_program_resume(ft_virtual_rank *rank);
void ft_program_enter_wait(ft_virtual_rank *rank);
void ft_program_spawn(ft_virtual_rank *rank, uint32_t index, uint64_t spawner);
/* Works out which fragment or items the worker's job stands for. Returns their time. */
double ft_program_identify(const ft_virtual_rank *rank, ft_virtual_worker *worker);

/* rank.c */
void ft_rank_enter_wait(ft_virtual_rank *rank, const ft_step *step);
void ft_rank_look(ft_virtual_rank *rank, const ft_step *step);
void ft_rank_advance_worker(ft_virtual_rank *rank, int number, const ft_step *step);
/* A message has arrived, and will be seen at the rank's next look. */
void ft_rank_alert(ft_virtual_rank *rank, int64_t now_ns);

/* processor.c */
/* Books the time that has passed; call before the workers' or the inbound state changes. */
void ft_rank_account(ft_virtual_rank *rank, int64_t now_ns);
/* Takes processor time from the rank, and adds it to one of the simulation's totals. */
void ft_rank_charge(ft_virtual_rank *rank, int64_t cost_ns, double *total_s);

/* mail.c */
void ft_mail_send(void *context, ft_message *message);
/* Puts the parcel in its inbox. Returns that rank if the inbox was empty, and otherwise NULL. */
ft_virtual_rank *ft_mail_arrive(ft_simulation *simulation, const ft_step *step);
/* Hands the inbox to the core. */
void ft_mail_collect(ft_virtual_rank *rank);
void ft_mail_release(ft_simulation *simulation);

#endif
