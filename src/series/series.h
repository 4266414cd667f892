/* The inside of a collection of series, and what its two kinds of model must provide. */
#ifndef HN_SERIES_SERIES_H
#define HN_SERIES_SERIES_H

#include "series/index.h"
#include "series/mark.h"

/* One series. */
typedef struct {
    const char *key;
    void *model;    /* its learner or combiner, as of the last row with an outcome */
    void *ahead;    /* a copy of a combiner that has also passed the pending rows, if any */
    hn_bytes saved; /* the model, on its way into or out of a state */
    hn_mark mark;
    bool has_prices;
    double *prices; /* the last row's */

    /* Of this run only. */
    hn_row_counts counts;
    int64_t latest;
    bool timed;      /* `latest` has been set */
    bool keeps_rows; /* for hindsight, and so far it has all of them */
    hn_list rows, outcomes;
    hn_list probe; /* its first relatives, which may be prices by mistake */
    size_t probed; /* how many of those have been checked */

    /* Of this call of hn_series_feed: its rows, and the end of those with an outcome. */
    size_t first, last, decided;
    bool queued;
} hn_member;

/* One row for a model, in the order of the names. */
typedef struct {
    const double *values;
    double outcome;
    bool pending;
    double *scratch; /* room for two rows */
    double *decision;
    double forecast;
    hn_row_fate fate;
} hn_turn;

typedef struct {
    const char *name;
    hn_status (*create)(const hn_series *s, const char *key, void **model, hn_error *error);
    hn_status (*load)(const hn_series *s, hn_member *member, hn_error *error); /* from `saved` */
    hn_status (*save)(const void *model, hn_bytes *saved, hn_error *error);
    void (*free)(void *model);
    hn_status (*play)(const hn_series *s, hn_member *member, hn_turn *turn, hn_error *error);
    /* `scratch` has a flag for each name. */
    void (*next)(const hn_series *s, void *model, double *next, bool *scratch);
} hn_model_type;

struct hn_series {
    const hn_model_type *type;
    hn_series_options options;
    bool resumed, ready;

    char *subject; /* the set's description, or the target's name */
    bool of_prices, suspects_prices;
    uint64_t columns_hash; /* of which names the last table had */
    uint64_t reading;
    hn_index names, keys;
    hn_member blank; /* a model that is never fed: it holds the options, and the priors */
    hn_list members;

    hn_set *set;
    size_t columns, joined;
    size_t *column_of; /* for each name */
    bool in_order;     /* the columns are just the names */
};

extern const hn_model_type hn_learner_model, hn_combiner_model;

static inline hn_member *hn_member_at(const hn_series *s, size_t index) {
    return (hn_member *)s->members.items + index;
}

static inline size_t hn_series_width(const hn_series *s) { return s->names.texts.count; }

/* The members that an index stands for: one, or all for HN_POOLED. They are sorted by key, so that
 * the order in which they appeared changes no bit of a sum. */
typedef struct {
    hn_member **members;
    size_t count;
} hn_span;

/* Checks as hn_series_require does. Free the `members` afterwards. */
hn_status hn_series_span(const hn_series *s, const hn_model_type *type, size_t index, hn_span *span,
                         hn_error *error);

/* Fails unless the series are of that type, have started, and have not failed since. */
hn_status hn_series_require(const hn_series *s, const hn_model_type *type, hn_error *error);

/* The steps of a start. The first checks that it is due, and keeps `subject` if there is none. */
hn_status hn_series_begin(hn_series *s, const hn_model_type *type, const char *subject,
                          hn_error *error);
hn_status hn_series_match(hn_series *s, hn_names columns, bool may_differ, hn_error *error);
hn_status hn_series_load_models(hn_series *s, hn_error *error);

/* The two halves of hn_series_feed. Rows may be played in pieces, but are reviewed whole, since a
 * few relatives can look like prices by chance. */
hn_status hn_series_play(hn_series *s, const hn_rows *rows, hn_error *error);
hn_status hn_series_review(hn_series *s, const hn_rows *rows, hn_error *error);

/* Keeps a row for hindsight, if the member keeps them. */
hn_status hn_member_keep(hn_member *member, const double *values, size_t count, double outcome,
                         hn_error *error);

#endif
