/* A decision set, built from options and from the names of a table's columns. */
#ifndef HANNAN_CLI_SERIES_NAMED_SET_H
#define HANNAN_CLI_SERIES_NAMED_SET_H

#include "args.h"
#include "buffer.h"
#include "table/table.h"

#include <hannan/series.h>

typedef struct {
    const char *set;
    uint64_t k, rows;
    double radius, lower, upper;
    const char *graph, *from, *to;
    const char *encoding; /* of the graph's file */
} set_options;

const hn_field *set_option_fields(void);

/* Refuses an option that the set lacks or does not take, and fills in the defaults. */
hn_status set_options_settle(set_options *options, const args *a, hn_error *error);

/* How a summary speaks of a set. */
typedef struct {
    const char *coordinate; /* "edge" */
    const char *best;       /* "route" */
    const char *next;       /* "route" */
    bool is_choice;         /* a decision is shown as one vertex */
} set_words;

/* Zeroed, it is empty. */
typedef struct {
    hn_set *set;
    const set_words *words;
    const char **names; /* of the coordinates */
    buffer texts;       /* which those point into, for a graph */
    buffer unused;      /* the names of its edges that lie on no route */
    char description[256];
} named_set;

/* `names` must outlive the first use of the set. A graph brings its own. */
hn_status named_set_make(named_set *made, const set_options *options, hn_names names,
                         hn_error *error);
void named_set_free(named_set *made);

/* The sets that take more than a call: each fills in `set` and `names`. */
hn_status named_set_assignment(named_set *made, const set_options *options, hn_names names,
                               hn_error *error);
hn_status named_set_paths(named_set *made, const set_options *options, hn_names names,
                          hn_error *error);

#endif
