/* Helpers for the library's own field tables. */
#ifndef HN_BASE_FIELD_H
#define HN_BASE_FIELD_H

#include <hannan/field.h>

#include <string.h>

#define HN_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Defines a field's `choice` function from a list of texts. */
#define HN_CHOICES(function, ...)                                                                  \
    static const char *function(size_t index) {                                                    \
        static const char *const texts[] = {__VA_ARGS__};                                          \
        return index < HN_LENGTH(texts) ? texts[index] : NULL;                                     \
    }

/* An option named "threads" changes no result, so it is neither saved nor compared. */
#define HN_THREADS_FIELD(record)                                                                   \
    HN_FIELD(record, threads, HN_COUNT, "threads to use (default: every core)", .low = 1,          \
             .high = HN_MAX_THREADS)

static inline bool hn_is(const char *text, const char *name) {
    return text && strcmp(text, name) == 0;
}

static inline bool hn_field_is_stored(const hn_field *field) {
    return !hn_is(field->name, "threads");
}

/* Appends an item to a comma-separated list, for messages. What does not fit is cut. */
void hn_list_append(char *list, size_t capacity, const char *item);

#endif
