/* Back-pressure: keeps producers from running far ahead of their consumers on other ranks.
 *
 * After each window of counted data that it sends to a rank, the sender asks whether to go on. If
 * it has sent another window before the answer comes, it is blocked, and holds back the fragments
 * that write more than they free. The receiver answers once the inputs of its ready fragments
 * have shrunk to two windows, and the copies that it has yet to read to four.
 *
 * A receiver with nothing to run may need more data, or may only be waiting for its turn in a chain
 * of consumers. So if the sender's work waits, it answers over the limit, but only once the stall
 * has lasted far longer than its earlier ones. Waits that end so were in vain, and are rationed.
 *
 * A blocked rank that still sends, since it only passes data on, keeps its own senders waiting.
 * That passes the pressure up a pipeline. It does so only for questions of a lower depth than its
 * own, so these waits cannot form a circle. */
#ifndef FRAGTUNE_RUNTIME_CORE_FLOW_H
#define FRAGTUNE_RUNTIME_CORE_FLOW_H

#include "runtime/core/outbox.h"

typedef struct {
    int rank;
    uint64_t unasked_bytes;
    uint32_t depth;  /* of the question that is out, from 1; 0 for none */
    uint32_t serial; /* of that question */
    bool has_urged;
    bool is_overrun; /* it is blocked, and data still goes out */
} ft_flow_link;

typedef struct {
    int32_t rank; /* that asked */
    uint32_t depth;
    uint32_t serial;
    uint32_t is_urgent; /* asked again, since work waits for the answer */
} ft_flow_question;

/* A stall is a time with nothing to run, and too much unread data to answer a question. */
typedef struct {
    int64_t begin_ns;
    int64_t wait_ns;    /* for the next answer */
    int64_t due_ns;     /* of that answer; 0 outside a stall */
    int64_t last_ns;    /* the length of the previous stall */
    int64_t longest_ns; /* of the recent ones */
    int64_t wasted_ns;  /* in waits that ended with an answer */
    int64_t longest_fragment_ns;
} ft_flow_stall;

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    FT_ARRAY(ft_flow_link) links;
    ft_id_map link_of;
    size_t blocked_count;
    FT_ARRAY(ft_flow_question) questions; /* that this rank has yet to answer */
    uint32_t deepest_heard;
    uint64_t unread_bytes; /* of the counted copies that came in this phase */
    ft_flow_stall stall;
} ft_flow_control;

/* Call after adding the copy to the outbox. */
void ft_flow_count(ft_flow_control *flow, int rank, uint64_t size_bytes);

/* FT_RECORD_WINDOW or FT_RECORD_GO_ON. */
void ft_flow_receive(ft_flow_control *flow, const ft_record *record);

/* Answers the questions that it may. `has_room`: the ready fragments' inputs are few enough.
 * Returns when to call it again, or FT_NEVER if no answer waits for a time. */
int64_t ft_flow_answer(ft_flow_control *flow, bool has_room, bool is_idle);

/* Tells the ranks that block this one, once each, that work now waits for their answer. */
void ft_flow_urge(ft_flow_control *flow);

void ft_flow_reset(ft_flow_control *flow);

#endif
