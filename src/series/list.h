/* An array that grows. Zeroed, it is empty; free its `items` when done. */
#ifndef HN_SERIES_LIST_H
#define HN_SERIES_LIST_H

#include <hannan/base.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    void *items;
    size_t count, capacity;
} hn_list;

/* Adds `count` items of `size` bytes each. */
static inline hn_status hn_list_add(hn_list *list, const void *items, size_t count, size_t size,
                                    hn_error *error) {
    if (!list->items || list->count + count > list->capacity) {
        size_t capacity = 2 * list->count + count;
        void *grown = realloc(list->items, capacity * size);
        if (!grown) return HN_OUT_OF_MEMORY(error);
        list->items = grown;
        list->capacity = capacity;
    }
    memcpy((char *)list->items + list->count * size, items, count * size);
    list->count += count;
    return HN_OK;
}

#endif
