/* What the summaries of `learn` and `combine` share. */
#ifndef HANNAN_CLI_SERIES_SUMMARY_H
#define HANNAN_CLI_SERIES_SUMMARY_H

#include "driver.h"

/* The most lines that a list may take in a summary for a person. */
enum { SUMMARY_LINES = 10 };

/* The whole summary: the command's own part, and what became of the rows and columns. */
hn_status summary_write(driver *d, FILE *stream, hn_error *error);

static inline bool summary_is_keyed(const driver *d) { return table_columns_of(d->table)->series; }

static inline const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

/* "Learned from 500 rounds of 4 forecasters", and the series and the state if there are any. */
void summary_opening(const driver *d, FILE *stream, const char *verb, uint64_t rounds,
                     const char *noun);

/* The places of the values that are largest in size, largest first. Returns how many it wrote. */
size_t summary_largest(const double *values, size_t count, size_t places[SUMMARY_LINES]);

/* The width of the widest of these names, for summary_name(). NULL `places` takes the first. */
int summary_width(const char *const *names, const size_t *places, size_t count);

/* Starts an indented line with a name, padded to the width. */
void summary_name(FILE *stream, const char *name, int width);

/* Ends a list that has left some out. */
void summary_rest(FILE *stream, size_t shown, size_t count);

/* A title, and then the largest values by name. */
void summary_values(FILE *stream, const char *title, hn_names names, const double *values);

/* A title, and then the first series, each with what `line` says of it. */
hn_status summary_series(driver *d, FILE *stream, const char *title,
                         hn_status (*line)(driver *, size_t index, FILE *, hn_error *),
                         hn_error *error);

#endif
