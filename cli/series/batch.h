/* Rows of a table, gathered so that the library can share their series among threads. */
#ifndef HANNAN_CLI_SERIES_BATCH_H
#define HANNAN_CLI_SERIES_BATCH_H

#include "buffer.h"
#include "table/table.h"

#include <hannan/series.h>

typedef struct {
    size_t width;  /* the table's columns of numbers, less the target */
    size_t target; /* its place among them, or HN_NOWHERE */
    size_t count, capacity;
    size_t *series, *lines;
    const char **keys;
    size_t *time_offsets; /* into `time_texts` */
    buffer time_texts;
    int64_t *times;
    double *values, *outcomes, *decisions, *forecasts;
    unsigned char *fates;
} batch;

/* `b` must be zeroed, and freed even after an error. */
hn_status batch_open(batch *b, size_t columns, size_t target, hn_error *error);
void batch_free(batch *b);

/* There must be room: count < capacity. */
hn_status batch_add(batch *b, const table_row *row, hn_error *error);
void batch_clear(batch *b);

/* The table's column for one of the batch's. */
static inline size_t batch_column(const batch *b, size_t column) {
    return column + (column >= b->target);
}

#endif
