/* The state visitor. A type lists its fields once, in a function that calls hn_visit_*, and that
 * list allocates, frees, saves and loads it. After a failure, further visits do nothing. */
#ifndef HN_BASE_STATE_H
#define HN_BASE_STATE_H

#include "base/sum.h"

#include <hannan/field.h>

typedef struct {
    enum { HN_ALLOCATING, HN_FREEING, HN_SAVING, HN_LOADING } mode;
    hn_bytes bytes;
    size_t at;
    hn_status status;
    hn_error *error;
} hn_visitor;

typedef void hn_visit(void *self, hn_visitor *v);

void hn_visit_real(hn_visitor *v, const char *name, double *value);
void hn_visit_count(hn_visitor *v, const char *name, uint64_t *value);
void hn_visit_flag(hn_visitor *v, const char *name, bool *value);
void hn_visit_sum(hn_visitor *v, const char *name, hn_sum *sum);

/* A count that sizes or indexes an array. Loading refuses one above `most`. */
void hn_visit_size(hn_visitor *v, const char *name, size_t *value, size_t most);

/* Arrays that the object owns. One that is NULL is allocated, as zeros; when loading, only after
 * its stored length has been checked. */
void hn_visit_reals(hn_visitor *v, const char *name, double **array, size_t count);
void hn_visit_counts(hn_visitor *v, const char *name, uint64_t **array, size_t count);

/* Owned values of any length: a text, and raw bytes such as another saved object. They are not
 * allocated, only freed, saved and loaded. */
void hn_visit_text(hn_visitor *v, const char *name, char **text);
void hn_visit_bytes(hn_visitor *v, const char *name, hn_bytes *bytes);

/* A record of options, checked as it is loaded. Its texts must have choices. */
void hn_visit_options(hn_visitor *v, const hn_field *table, void *record);

/* Working memory: allocated and freed, never saved. `pointer` is the address of any pointer. */
void hn_visit_scratch(hn_visitor *v, void *pointer, size_t count, size_t size);

/* Fails a load, naming the field, unless a value just visited is one the type can have. */
void hn_visit_require(hn_visitor *v, const char *name, bool valid);

/* `self` starts as zeros. After a failure, hn_release still frees what was allocated. */
hn_status hn_allocate(hn_visit *visit, void *self, hn_error *error);
void hn_release(hn_visit *visit, void *self);

/* A constructor fills in the settings and calls `start`. Loading reads the settings, calls `start`,
 * and then reads the state over what it made. The caller frees `self` if that fails. */
typedef struct {
    const char *kind;
    hn_visit *settings;
    hn_status (*start)(void *self, hn_error *error);
    hn_visit *state;
} hn_stored_type;

hn_status hn_save(const hn_stored_type *type, const void *self, hn_bytes *saved, hn_error *error);
hn_status hn_load(const hn_stored_type *type, void *self, const void *data, size_t size,
                  hn_error *error);

#endif
