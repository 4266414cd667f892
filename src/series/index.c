#include "series/index.h"

#include "base/hash.h"

#include <hannan/set.h>

static unsigned char fold(const hn_index *index, char c) {
    if (!index->any_case) return (unsigned char)c;
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == ' ' ? '_' : c);
}

static bool same(const hn_index *index, const char *a, const char *b) {
    for (; *a && fold(index, *a) == fold(index, *b); a++) b++;
    return !*a && !*b;
}

/* The slot that holds the text, or the empty one where it belongs. */
static uint32_t *slot_of(const hn_index *index, const char *text) {
    uint64_t hash = 0;
    for (const char *c = text; *c; c++) hash = hn_mix(hash, fold(index, *c));
    for (;; hash++) {
        uint32_t *slot = &index->slots[hash & (index->slot_count - 1)];
        if (!*slot || same(index, text, hn_index_texts(index)[*slot - 1])) return slot;
    }
}

size_t hn_index_find(const hn_index *index, const char *text) {
    uint32_t found = index->slots ? *slot_of(index, text) : 0;
    return found ? found - 1 : HN_NOWHERE;
}

static hn_status grow(hn_index *index, hn_error *error) {
    size_t count = index->slot_count ? 2 * index->slot_count : 16;
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots) return HN_OUT_OF_MEMORY(error);
    free(index->slots);
    index->slots = slots;
    index->slot_count = count;
    for (uint32_t i = 0; i < index->texts.count; i++) {
        *slot_of(index, hn_index_texts(index)[i]) = i + 1;
    }
    return HN_OK;
}

hn_status hn_index_add(hn_index *index, const char *text, hn_error *error) {
    if (2 * index->texts.count >= index->slot_count) HN_TRY(grow(index, error));
    char *copy = strdup(text);
    if (!copy || hn_list_add(&index->texts, &copy, 1, sizeof copy, error) != HN_OK) {
        free(copy);
        return HN_OUT_OF_MEMORY(error);
    }
    *slot_of(index, text) = (uint32_t)index->texts.count;
    return HN_OK;
}

static void load_text(hn_visitor *v, const char *name, hn_index *index) {
    char *text = NULL;
    hn_visit_text(v, name, &text);
    hn_visit_require(v, name, text && hn_index_find(index, text) == HN_NOWHERE);
    if (text && v->status == HN_OK) v->status = hn_index_add(index, text, v->error);
    free(text);
}

void hn_index_visit(hn_visitor *v, const char *name, hn_index *index) {
    size_t count = index->texts.count;
    hn_visit_size(v, "count", &count, HN_MAX_DIM);
    for (size_t i = 0; i < count && v->status == HN_OK; i++) {
        if (v->mode == HN_LOADING) {
            load_text(v, name, index);
        } else {
            hn_visit_text(v, name, (char **)index->texts.items + i);
        }
    }
    if (v->mode != HN_FREEING) return;
    free(index->texts.items);
    free(index->slots);
}
