/* A stored field is: the length of its name (1 byte), the name, a type letter, the size of the
 * payload (8 bytes), and the payload. */
#include "base/field.h"
#include "base/state.h"

#include <stdlib.h>

enum { REALS = 'd', COUNTS = 'u', BYTES = 'b' };

/* With no buffer yet, saving only measures. */
static void put(hn_visitor *v, const void *data, size_t size) {
    if (v->bytes.data && size) memcpy(v->bytes.data + v->at, data, size);
    v->at += size;
}

static void save_field(hn_visitor *v, const char *name, unsigned char type, const void *data,
                       uint64_t size) {
    unsigned char length = (unsigned char)strlen(name);
    put(v, &length, 1);
    put(v, name, length);
    put(v, &type, 1);
    put(v, &size, sizeof size);
    put(v, data, size);
}

void hn_visit_require(hn_visitor *v, const char *name, bool valid) {
    if (valid || v->mode != HN_LOADING || v->status != HN_OK) return;
    v->status = HN_FAIL(v->error, HN_BAD_STATE, "the state is damaged at its field \"%s\"", name);
}

/* The next field's payload, or NULL if it is not the field expected. */
static const unsigned char *load_field(hn_visitor *v, const char *name, unsigned char type,
                                       uint64_t *size) {
    if (v->status != HN_OK) return NULL;
    const unsigned char *at = v->bytes.data + v->at;
    size_t length = strlen(name), header = length + 2 + sizeof *size, left = v->bytes.size - v->at;
    bool valid = left >= header && at[0] == length && memcmp(at + 1, name, length) == 0 &&
                 at[1 + length] == type;
    if (valid) memcpy(size, at + length + 2, sizeof *size);
    valid = valid && *size <= left - header;
    hn_visit_require(v, name, valid);
    if (!valid) return NULL;
    v->at += header + *size;
    return at + header;
}

static const unsigned char *load_words(hn_visitor *v, const char *name, unsigned char type,
                                       size_t count) {
    uint64_t size = 0;
    const unsigned char *payload = load_field(v, name, type, &size);
    hn_visit_require(v, name, size % 8 == 0 && size / 8 == count);
    return v->status == HN_OK ? payload : NULL;
}

static void visit_words(hn_visitor *v, const char *name, unsigned char type, void *words,
                        size_t count) {
    if (v->mode == HN_SAVING) save_field(v, name, type, words, 8 * count);
    if (v->mode != HN_LOADING) return;
    const unsigned char *payload = load_words(v, name, type, count);
    if (payload) memcpy(words, payload, 8 * count);
}

void hn_visit_real(hn_visitor *v, const char *name, double *value) {
    visit_words(v, name, REALS, value, 1);
}

void hn_visit_count(hn_visitor *v, const char *name, uint64_t *value) {
    visit_words(v, name, COUNTS, value, 1);
}

void hn_visit_sum(hn_visitor *v, const char *name, hn_sum *sum) {
    visit_words(v, name, REALS, sum, 2);
}

void hn_visit_size(hn_visitor *v, const char *name, size_t *value, size_t most) {
    uint64_t count = *value;
    hn_visit_count(v, name, &count);
    hn_visit_require(v, name, count <= most);
    if (v->mode == HN_LOADING && v->status == HN_OK) *value = count;
}

void hn_visit_flag(hn_visitor *v, const char *name, bool *value) {
    size_t count = *value;
    hn_visit_size(v, name, &count, 1);
    if (v->mode == HN_LOADING) *value = count;
}

/* Goes through memcpy because the pointer may be of any type. */
static void *pointer_at(const void *pointer) {
    void *memory;
    memcpy(&memory, pointer, sizeof memory);
    return memory;
}

void hn_visit_scratch(hn_visitor *v, void *pointer, size_t count, size_t size) {
    void *memory = pointer_at(pointer);
    if (v->mode == HN_FREEING) {
        free(memory);
        memory = NULL;
    } else if (v->mode == HN_SAVING || v->status != HN_OK || memory) {
        return;
    } else {
        memory = calloc(count ? count : 1, size ? size : 1);
        if (!memory) v->status = HN_OUT_OF_MEMORY(v->error);
    }
    memcpy(pointer, &memory, sizeof memory);
}

static void visit_array(hn_visitor *v, const char *name, unsigned char type, void *pointer,
                        size_t count) {
    if (v->mode == HN_SAVING) save_field(v, name, type, pointer_at(pointer), 8 * count);
    const unsigned char *payload = v->mode == HN_LOADING ? load_words(v, name, type, count) : NULL;
    hn_visit_scratch(v, pointer, count, 8);
    if (payload && v->status == HN_OK) memcpy(pointer_at(pointer), payload, 8 * count);
}

void hn_visit_reals(hn_visitor *v, const char *name, double **array, size_t count) {
    visit_array(v, name, REALS, array, count);
}

void hn_visit_counts(hn_visitor *v, const char *name, uint64_t **array, size_t count) {
    visit_array(v, name, COUNTS, array, count);
}

void hn_visit_bytes(hn_visitor *v, const char *name, hn_bytes *bytes) {
    if (v->mode == HN_SAVING) save_field(v, name, BYTES, bytes->data, bytes->size);
    if (v->mode == HN_FREEING) hn_bytes_free(bytes);
    uint64_t size = 0;
    const unsigned char *payload = v->mode == HN_LOADING ? load_field(v, name, BYTES, &size) : NULL;
    if (!payload) return;
    hn_bytes_free(bytes);
    hn_visit_scratch(v, &bytes->data, size + 1, 1); /* the extra zero ends a text */
    if (!bytes->data) return;
    memcpy(bytes->data, payload, size);
    bytes->size = size;
}

void hn_visit_text(hn_visitor *v, const char *name, char **text) {
    hn_bytes bytes = {(unsigned char *)*text, *text ? strlen(*text) : 0};
    hn_visit_bytes(v, name, &bytes);
    if (v->mode != HN_SAVING) *text = (char *)bytes.data;
}

static void visit_choice(hn_visitor *v, const hn_field *field, const char **text) {
    if (v->mode == HN_SAVING) save_field(v, field->name, BYTES, *text, *text ? strlen(*text) : 0);
    if (v->mode != HN_LOADING) return;
    uint64_t size = 0;
    const unsigned char *payload = load_field(v, field->name, BYTES, &size);
    *text = NULL;
    for (size_t i = 0; payload && field->choice(i); i++) {
        const char *choice = field->choice(i);
        if (strlen(choice) == size && memcmp(choice, payload, size) == 0) *text = choice;
    }
    hn_visit_require(v, field->name, *text || size == 0);
}

void hn_visit_options(hn_visitor *v, const hn_field *table, void *record) {
    for (const hn_field *field = table; field->name; field++) {
        if (!hn_field_is_stored(field)) continue;
        void *value = hn_field_in(field, record);
        if (field->type == HN_REAL) hn_visit_real(v, field->name, value);
        if (field->type == HN_COUNT) hn_visit_count(v, field->name, value);
        if (field->type == HN_FLAG) hn_visit_flag(v, field->name, value);
        if (field->type == HN_TEXT) visit_choice(v, field, value);
        if (v->mode == HN_LOADING && hn_field_given(field, record)) {
            hn_visit_require(v, field->name, hn_field_check(field, record, NULL) == HN_OK);
        }
    }
}

hn_status hn_allocate(hn_visit *visit, void *self, hn_error *error) {
    hn_visitor v = {.mode = HN_ALLOCATING, .error = error};
    visit(self, &v);
    return v.status;
}

void hn_release(hn_visit *visit, void *self) { visit(self, &(hn_visitor){.mode = HN_FREEING}); }
