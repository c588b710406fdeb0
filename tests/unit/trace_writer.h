/*
 * Writes a trace file from records, without MPI: for tests and benchmarks that need synthetic
 * traces. The bytes come from the same encoder as the collector's.
 *
 * Keep the promises of records.h (define sites, names and communicators first, numbered from 1),
 * and end with FT_RECORD_END unless the rank is to look cut short.
 */
#ifndef FRAGTUNE_TESTS_UNIT_TRACE_WRITER_H
#define FRAGTUNE_TESTS_UNIT_TRACE_WRITER_H

#include "common/error.h"
#include "trace/records.h"

typedef struct ft_trace_writer ft_trace_writer;

/* Creates the header's rank's trace file in a launch folder, which is made if it is missing. */
int ft_trace_writer_open(const char *launch_folder, const ft_trace_header *header,
                         ft_trace_writer **writer, ft_error *error);

/* A failure to write is told by ft_trace_writer_close. */
void ft_trace_write(ft_trace_writer *writer, const ft_trace_record *record);

/* Frees the writer, whether or not it fails. */
int ft_trace_writer_close(ft_trace_writer *writer, ft_error *error);

#endif
