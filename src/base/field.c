#include "base/field.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

void hn_list_append(char *list, size_t capacity, const char *item) {
    size_t used = strlen(list);
    snprintf(list + used, capacity - used, "%s%s", used ? ", " : "", item);
}

void *hn_field_in(const hn_field *field, const void *record) {
    return (char *)record + field->offset;
}

const hn_field *hn_field_find(const hn_field *table, const char *name) {
    for (const hn_field *field = table; field->name; field++) {
        if (hn_is(name, field->name)) return field;
    }
    return NULL;
}

static double number(const hn_field *field, const void *record) {
    const void *value = hn_field_in(field, record);
    if (field->type == HN_REAL) return *(const double *)value;
    return field->type == HN_COUNT ? (double)*(const uint64_t *)value : *(const bool *)value;
}

bool hn_field_given(const hn_field *field, const void *record) {
    if (field->type == HN_TEXT) return *(const char **)hn_field_in(field, record) != NULL;
    return number(field, record) != 0;
}

static hn_status check_choice(const hn_field *field, const char **text, hn_error *error) {
    char choices[320] = "";
    for (size_t i = 0; field->choice(i); i++) {
        if (*text && strcasecmp(*text, field->choice(i)) == 0) {
            *text = field->choice(i);
            return HN_OK;
        }
    }
    for (size_t i = 0; field->choice(i); i++) {
        hn_list_append(choices, sizeof choices, field->choice(i));
    }
    return HN_FAIL(error, HN_BAD_OPTION, "%s is \"%.60s\", but must be one of: %s", field->name,
                   *text ? *text : "", choices);
}

hn_status hn_field_check(const hn_field *field, void *record, hn_error *error) {
    if (field->type == HN_TEXT) {
        return field->choice ? check_choice(field, hn_field_in(field, record), error) : HN_OK;
    }
    double value = number(field, record);
    if (!isfinite(value)) {
        return HN_FAIL(error, HN_BAD_OPTION, "%s is %g, but must be finite", field->name, value);
    }
    if (field->low == 0 && field->high == 0) return HN_OK;
    if (field->low == HN_POSITIVE && value <= 0) {
        return HN_FAIL(error, HN_BAD_OPTION, "%s is %.15g, but must be above 0", field->name,
                       value);
    }
    if (value >= field->low && value <= field->high) return HN_OK;
    bool small = value < field->low;
    return HN_FAIL(error, HN_BAD_OPTION, "%s is %.15g, but must be at %s %.15g", field->name, value,
                   small ? "least" : "most", small ? field->low : field->high);
}

hn_status hn_fields_check(const hn_field *table, void *record, hn_error *error) {
    for (const hn_field *field = table; field->name; field++) {
        if (hn_field_given(field, record)) HN_TRY(hn_field_check(field, record, error));
    }
    return HN_OK;
}

enum { SHOWN_SIZE = 64 };

static const char *show(const hn_field *field, const void *record, char text[SHOWN_SIZE]) {
    const void *value = hn_field_in(field, record);
    if (field->type == HN_FLAG) return *(const bool *)value ? "on" : "off";
    if (!hn_field_given(field, record)) return "the default";
    if (field->type == HN_TEXT) return *(const char *const *)value;
    if (field->type == HN_COUNT) snprintf(text, SHOWN_SIZE, "%" PRIu64, *(const uint64_t *)value);
    if (field->type == HN_REAL) snprintf(text, SHOWN_SIZE, "%.15g", *(const double *)value);
    return text;
}

hn_status hn_fields_agree(const hn_field *table, const void *given, const void *stored,
                          hn_error *error) {
    for (const hn_field *field = table; field->name; field++) {
        if (!hn_field_given(field, given) || !hn_field_is_stored(field)) continue;
        char first[SHOWN_SIZE], second[SHOWN_SIZE];
        const char *now = show(field, given, first), *before = show(field, stored, second);
        if (strcasecmp(now, before) != 0) {
            return HN_FAIL(error, HN_BAD_OPTION, "%s is %s, but the state was made with %s",
                           field->name, now, before);
        }
    }
    return HN_OK;
}
