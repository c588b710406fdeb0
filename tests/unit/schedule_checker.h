/* Validates schedules by their definition alone; it shares no code with the schedulers. */
#ifndef FRAGTUNE_TESTS_UNIT_SCHEDULE_CHECKER_H
#define FRAGTUNE_TESTS_UNIT_SCHEDULE_CHECKER_H

#include "tuner/batch/schedule/schedule.h"

/* Names the first rule that the schedule breaks; "" if it keeps them all. */
const char *schedule_fault(const ft_schedule *schedule);

#endif
