/* Tables that describe options and results, so that each field is declared once and is then
 * checked, saved, and reachable from the command line and from Python. */
#ifndef HANNAN_FIELD_H
#define HANNAN_FIELD_H

#include <hannan/base.h>

typedef enum {
    HN_REAL,  /* double. In a result, NaN means that it is unknown or does not apply. */
    HN_COUNT, /* uint64_t */
    HN_FLAG,  /* bool */
    HN_TEXT,  /* const char * */
} hn_field_type;

/* The least `low` of a real field: any number above zero that has a reciprocal. */
#define HN_POSITIVE 1e-300

/* A table ends with a field whose name is NULL. In options, zero always selects the default. */
typedef struct {
    const char *name;
    hn_field_type type;
    size_t offset;
    const char *help;
    double low, high;                    /* the values allowed, unless both are 0 */
    const char *(*choice)(size_t index); /* the texts allowed, and then NULL; optional */
} hn_field;

/* One table entry: HN_FIELD(hn_learner_options, eta, HN_REAL, "help", .low = 1, .high = 2). */
#define HN_FIELD(record, member, kind, ...)                                                        \
    { .name = #member, .type = kind, .offset = offsetof(record, member), .help = __VA_ARGS__ }

/* The field's place in a record: `*(double *)hn_field_in(field, &options) = 2`. */
HN_API void *hn_field_in(const hn_field *field, const void *record);

/* The field of that name, or NULL. */
HN_API const hn_field *hn_field_find(const hn_field *table, const char *name);

/* Whether the field is other than zero. */
HN_API bool hn_field_given(const hn_field *field, const void *record);

/* Checks a value that a user gave, even zero. A choice matches in any letter case, and is replaced
 * by the table's own copy of the text, which lives as long as the program. */
HN_API hn_status hn_field_check(const hn_field *field, void *record, hn_error *error);

/* hn_field_check on every field that is given. */
HN_API hn_status hn_fields_check(const hn_field *table, void *record, hn_error *error);

/* Fails, naming the field, if one that is given differs from its value in a stored record. */
HN_API hn_status hn_fields_agree(const hn_field *table, const void *given, const void *stored,
                                 hn_error *error);

#endif
