/* Back-pressure: keeps producers from running far ahead of their consumers on other ranks.
 *
 * After each window of counted data that it sends to a rank, the sender asks whether to go on. If
 * it has sent another window before the answer comes, it is blocked, and holds back the fragments
 * that write more than they free. The receiver answers once the inputs of its ready fragments
 * have shrunk to two windows, and the copies that it has yet to read to four. A receiver with
 * nothing to run answers in any case, so the answer never waits for the sender.
 *
 * A blocked rank also keeps its own senders waiting, which passes the pressure up a pipeline. It
 * does so only for questions of a lower depth than its own, so these waits cannot form a circle. */
#ifndef FRAGTUNE_RUNTIME_CORE_FLOW_H
#define FRAGTUNE_RUNTIME_CORE_FLOW_H

#include "runtime/core/outbox.h"

typedef struct {
    int rank;
    uint64_t unasked_bytes;
    uint32_t depth; /* of the question that is out, from 1; 0 for none */
} ft_flow_link;

typedef struct {
    int rank;
    uint32_t depth;
} ft_flow_question;

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    FT_ARRAY(ft_flow_link) links;
    ft_id_map link_of;
    size_t blocked_count;
    FT_ARRAY(ft_flow_question) questions; /* that this rank has yet to answer */
    uint32_t deepest_heard;
    uint64_t unread_bytes; /* of the counted copies that came in this phase */
} ft_flow_control;

/* Call after adding the copy to the outbox. */
void ft_flow_count(ft_flow_control *flow, int rank, uint64_t size_bytes);

/* FT_RECORD_WINDOW or FT_RECORD_GO_ON. */
void ft_flow_receive(ft_flow_control *flow, const ft_record *record);

/* Answers the questions that it may. Call it while this rank can take more data. */
void ft_flow_answer(ft_flow_control *flow);

void ft_flow_reset(ft_flow_control *flow);

#endif
