#include "sorted.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t time;
    size_t line;
    uint32_t offset; /* in `values`, of the numbers and then the time's text */
    uint32_t series : 31, local : 1;
} entry;

static entry *entries_of(const sorted_rows *s) { return (entry *)(void *)s->entries.bytes; }

hn_status sorted_add(sorted_rows *s, const read_row *row, hn_error *error) {
    if (s->entries.size + s->values.size > (size_t)TABLE_MAX_SORT_MIB << 20)
        return HN_FAIL(error, HN_BAD_VALUE,
                       "the rows are not in time order, and sorting them takes more than the "
                       "limit of %d MiB; sort the file by time, oldest first",
                       TABLE_MAX_SORT_MIB);
    static const char padding[sizeof(double)];
    const size_t length = strlen(row->time_text);
    const entry added = {row->time.value, row->line, (uint32_t)s->values.size,
                         (uint32_t)row->series, row->time.local};
    HN_TRY(buffer_append(&s->values, row->numbers, s->width * sizeof(double), error));
    HN_TRY(buffer_append(&s->values, row->time_text, length, error));
    HN_TRY(buffer_append(&s->values, padding, sizeof padding - length % sizeof padding, error));
    HN_TRY(buffer_append(&s->entries, &added, sizeof added, error));
    s->count++;
    return HN_OK;
}

static bool place(const entry *e, series_list *list, int64_t *placed) {
    timeline *line = &series_at(list, e->series)->timeline;
    return timeline_place(line, (row_time){e->time, e->local}, placed);
}

static bool is_newest_first(const sorted_rows *s, series_list *list) {
    int64_t placed = 0;
    series_rewind(list);
    for (size_t i = s->count; i-- > 0;)
        if (!place(&entries_of(s)[i], list, &placed)) return false;
    return true;
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

void sorted_sort(sorted_rows *s, series_list *list) {
    entry *entries = entries_of(s);
    const bool reverse = is_newest_first(s, list);
    for (size_t i = 0; reverse && i < s->count / 2; i++) {
        const entry swapped = entries[i];
        entries[i] = entries[s->count - 1 - i];
        entries[s->count - 1 - i] = swapped;
    }
    series_rewind(list);
    for (size_t i = 0; i < s->count; i++) place(&entries[i], list, &entries[i].time);
    if (!reverse) qsort(entries, s->count, sizeof *entries, compare_entries);
}

read_row sorted_row(const sorted_rows *s, size_t index) {
    const entry *e = &entries_of(s)[index];
    const char *values = s->values.bytes + e->offset;
    return (read_row){e->line, e->series, (row_time){e->time, e->local},
                      (const double *)(const void *)values, values + s->width * sizeof(double)};
}

void sorted_free(sorted_rows *s) {
    free(s->entries.bytes);
    free(s->values.bytes);
}
