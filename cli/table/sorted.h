/* Rows held in memory, for a file that is out of time order. */
#ifndef HANNAN_CLI_TABLE_SORTED_H
#define HANNAN_CLI_TABLE_SORTED_H

#include "series.h"

/* A row as it was read, before it has a place in time. */
typedef struct {
    size_t line, series;
    row_time time;
    const double *numbers;
    const char *time_text;
} read_row;

/* Zeroed, with `width` numbers a row, it is empty. */
typedef struct {
    size_t width, count;
    buffer entries, values;
} sorted_rows;

hn_status sorted_add(sorted_rows *s, const read_row *row, hn_error *error);

/* Reverses a file that is newest first, rows of equal time included, and stably sorts any other. */
void sorted_sort(sorted_rows *s, series_list *list);

/* The row's time is its place in time. */
read_row sorted_row(const sorted_rows *s, size_t index);

void sorted_free(sorted_rows *s);

#endif
