#include "series.h"

#include "date.h"

#include <stdlib.h>
#include <string.h>

/* Frequent rows, then a fall of most of an hour, on a night when clocks may be put back. */
static bool is_clock_change(const timeline *line, row_time time) {
    const int64_t half_hour = MICROS_PER_HOUR / 2;
    if (!time.local || line->repeating || line->step == 0 || line->step > half_hour) return false;
    const int64_t fall = line->previous - time.value;
    return fall >= half_hour && fall < MICROS_PER_HOUR && date_may_repeat(time.value);
}

bool timeline_place(timeline *line, row_time time, int64_t *placed) {
    const bool falls = line->started && time.value < line->previous;
    if (falls) line->repeating = is_clock_change(line, time);
    if (time.value > line->latest) line->repeating = false;
    if (time.local && line->started && time.value > line->previous)
        line->step = time.value - line->previous;
    const bool in_order = !falls || line->repeating;
    *placed = time.value;
    if (line->repeating) {
        *placed =
            line->latest + 1 + (time.value + MICROS_PER_HOUR - line->latest) / MICROS_PER_SECOND;
    } else {
        line->latest = time.value;
    }
    if (in_order && line->started && *placed < line->placed) *placed = line->placed;
    line->started = true;
    line->previous = time.value;
    line->placed = *placed;
    return in_order;
}

static hn_status add_series(series_list *list, const char *key, hn_error *error) {
    if (list->count == TABLE_MAX_SERIES)
        return HN_FAIL(error, HN_BAD_VALUE, "there are more than the limit of %d series",
                       TABLE_MAX_SERIES);
    if (!list->by_key) list->by_key = json_object();
    if (json_object_set_new_nocheck(list->by_key, key, json_integer((json_int_t)list->count)) != 0)
        return HN_OUT_OF_MEMORY(error);
    HN_TRY(buffer_append(&list->store, &(series){0}, sizeof(series), error));
    series *added = series_at(list, list->count++);
    added->key = strdup(key);
    return added->key ? HN_OK : HN_OUT_OF_MEMORY(error);
}

hn_status series_find(series_list *list, cell key, size_t *index, hn_error *error) {
    const bool same = list->count && key.size == list->key.size &&
                      memcmp(key.text, list->key.bytes, key.size) == 0;
    if (!same) {
        list->key.size = 0;
        HN_TRY(buffer_append(&list->key, key.text, key.size, error));
        const json_t *known = json_object_get(list->by_key, list->key.bytes);
        list->last = known ? (size_t)json_integer_value(known) : list->count;
        if (!known) HN_TRY(add_series(list, list->key.bytes, error));
    }
    *index = list->last;
    return HN_OK;
}

void series_rewind(series_list *list) {
    list->numbered = 0;
    for (size_t i = 0; i < list->count; i++) {
        series *s = series_at(list, i);
        *s = (series){.key = s->key};
    }
}

void series_free(series_list *list) {
    for (size_t i = 0; i < list->count; i++) free(series_at(list, i)->key);
    json_decref(list->by_key);
    free(list->store.bytes);
    free(list->key.bytes);
}
