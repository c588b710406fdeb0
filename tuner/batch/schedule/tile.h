/*
 * Packs jobs into the processors x time rectangle for the least makespan. No job starts before its
 * submit time. The search counts its own steps and never reads a clock, so that a seed gives the
 * same plan on a busy machine as on an idle one.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_H

#include "tuner/batch/schedule/schedule.h"

/* Fills the slots, which come in with the jobs' own shapes. Returns -1 when out of memory. */
int ft_tile(const ft_schedule_request *request, ft_slot *slots, double *lower_bound_s);

#endif
