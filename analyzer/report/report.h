/* Draws a summary as the text or the JSON report. The caller checks the stream for errors. */
#ifndef FRAGTUNE_ANALYZER_REPORT_REPORT_H
#define FRAGTUNE_ANALYZER_REPORT_REPORT_H

#include "analyzer/metrics/summary.h"

#include <json-c/json.h>
#include <stdio.h>

/* The verdict, then the first rows of each table, or with `all_rows` every row. */
void ft_report_text(FILE *stream, const ft_summary *summary, bool all_rows);

json_object *ft_report_json(const ft_summary *summary);

#endif
