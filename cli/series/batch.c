#include "batch.h"

#include <stdlib.h>
#include <string.h>

/* Small enough to stay in the cache, and large enough to be worth starting threads. */
enum { BATCH_VALUES = 65536, BATCH_ROWS = 8192 };

hn_status batch_open(batch *b, size_t columns, size_t target, hn_error *error) {
    size_t width = columns - (target != HN_NOWHERE), rows = 2 + BATCH_VALUES / columns;
    if (rows > BATCH_ROWS) rows = BATCH_ROWS;
    *b = (batch){.width = width,
                 .target = target,
                 .capacity = rows,
                 .series = calloc(3 * rows, sizeof(size_t)),
                 .keys = calloc(rows, sizeof(char *)),
                 .times = calloc(rows, sizeof(int64_t)),
                 .values = calloc(2 * rows * (width + 1), sizeof(double)),
                 .fates = calloc(rows, 1)};
    if (!b->series || !b->keys || !b->times || !b->values || !b->fates)
        return HN_OUT_OF_MEMORY(error);
    b->lines = b->series + rows;
    b->time_offsets = b->lines + rows;
    b->decisions = b->values + rows * width;
    b->outcomes = b->decisions + rows * width;
    b->forecasts = b->outcomes + rows;
    return HN_OK;
}

void batch_free(batch *b) {
    free(b->series);
    free(b->keys);
    free(b->times);
    free(b->values);
    free(b->fates);
    free(b->time_texts.bytes);
}

hn_status batch_add(batch *b, const table_row *row, hn_error *error) {
    size_t at = b->count++, before = b->target < b->width ? b->target : b->width;
    double *values = b->values + at * b->width;
    memcpy(values, row->numbers, before * sizeof *values);
    if (b->target != HN_NOWHERE) {
        b->outcomes[at] = row->numbers[before];
        memcpy(values + before, row->numbers + before + 1, (b->width - before) * sizeof *values);
    }
    b->series[at] = row->series;
    b->keys[at] = row->series_key;
    b->lines[at] = row->line;
    b->times[at] = row->time;
    b->time_offsets[at] = b->time_texts.size;
    if (!row->time_text) return HN_OK;
    return buffer_append(&b->time_texts, row->time_text, strlen(row->time_text) + 1, error);
}

void batch_clear(batch *b) { b->count = b->time_texts.size = 0; }
