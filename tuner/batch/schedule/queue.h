/* The policies that see a job only once it is submitted: fifo, first-fit and easy. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_QUEUE_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_QUEUE_H

#include "tuner/batch/schedule/schedule.h"

/*
 * Sets the start of each slot, whose shape the caller has set. At one instant come all ends, all
 * submits, and then one scheduling pass. `order` lists the jobs from the head of the queue back;
 * NULL is the order of submission, and the only one for easy. Returns -1 when out of memory.
 */
int ft_queue_run(const ft_schedule_request *request, ft_queue_policy policy, const size_t *order,
                 ft_slot *slots);

#endif
