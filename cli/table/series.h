/* The series of a table, and whether each one's rows are in time order. */
#ifndef HANNAN_CLI_TABLE_SERIES_H
#define HANNAN_CLI_TABLE_SERIES_H

#include "row.h"

#include <jansson.h>

/* Follows one series' times. Zeroed, it has seen none. */
typedef struct {
    bool started, repeating;
    int64_t previous; /* as written */
    int64_t step;     /* the last rise in it */
    int64_t latest;   /* before the clock was put back */
    int64_t placed;
} timeline;

/* Gives the row's place in time, and false if that is before the previous row's. The second pass
 * through the hour of a clock change is placed just after the first, within a few milliseconds. */
bool timeline_place(timeline *line, row_time time, int64_t *placed);

typedef struct {
    char *key;
    size_t number; /* as handed out in this pass, from 1, or 0 if not yet */
    timeline timeline;
} series;

/* Zeroed, it is empty. */
typedef struct {
    json_t *by_key; /* jansson's objects are hash tables */
    buffer store, key;
    size_t count, last, numbered;
} series_list;

/* Finds or adds the series of `key`. */
hn_status series_find(series_list *list, cell key, size_t *index, hn_error *error);

static inline series *series_at(const series_list *list, size_t index) {
    return (series *)(void *)list->store.bytes + index;
}

/* Starts a pass: forgets the times and numbers, but not the keys. */
void series_rewind(series_list *list);
void series_free(series_list *list);

#endif
