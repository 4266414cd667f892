/* Distinct texts, numbered in the order in which they were added. Zeroed, it is empty. */
#ifndef HN_SERIES_INDEX_H
#define HN_SERIES_INDEX_H

#include "base/state.h"
#include "series/list.h"

typedef struct {
    bool any_case;
    hn_list texts;
    uint32_t *slots; /* open addressing: a text's number plus 1, or 0 */
    size_t slot_count;
} hn_index;

static inline const char *const *hn_index_texts(const hn_index *index) {
    return index->texts.items;
}

/* The text's number, or HN_NOWHERE. */
size_t hn_index_find(const hn_index *index, const char *text);

/* Copies a text that the index lacks. */
hn_status hn_index_add(hn_index *index, const char *text, hn_error *error);

/* Saves, loads or frees it. */
void hn_index_visit(hn_visitor *v, const char *name, hn_index *index);

#endif
