/* Many independent series, each with its own learner or combiner, fed from the rows of a table.
 *
 *     hn_series_open               from nothing, or from a saved state
 *     hn_series_start_learners     or hn_series_start_combiners: names the table's columns
 *     hn_series_find, _feed        any number of times
 *     hn_series_save
 *
 * Each series remembers how far it has come, so a table may overlap an earlier one. Neither the
 * threads, nor how the rows are split among calls and runs, changes a bit of any result. One thread
 * may use the object at a time. If starting or feeding fails, it can only be freed. */
#ifndef HANNAN_SERIES_H
#define HANNAN_SERIES_H

#include <hannan/combiner.h>
#include <hannan/learner.h>

#define HN_MAX_SERIES 1000000
/* The most rows of one series that may share a time, when times are given. */
#define HN_MAX_TIES 1000000
/* The most numbers that one series keeps for `hindsight`. Past it, those figures are NaN. */
#define HN_MAX_HINDSIGHT 100000000

/* In place of a series' index: all of them together. */
#define HN_POOLED SIZE_MAX

typedef struct hn_series hn_series;

typedef enum { HN_LEARNERS, HN_COMBINERS } hn_series_kind;

typedef struct {
    bool append;      /* every row is new, whatever its time */
    bool prices;      /* log-wealth: the rows are prices, and not price relatives */
    bool relatives;   /* log-wealth: the rows are price relatives, even if they look like prices */
    bool hindsight;   /* keep the rows, to find the best fixed portfolio or mix */
    uint64_t threads; /* default: every core */
} hn_series_options;

/* Names match in any ASCII letter case, and a space matches an underscore. */
typedef struct {
    const char *const *names;
    size_t count;
} hn_names;

/* NULL `saved` starts afresh, and NULL options select every default. */
HN_API hn_status hn_series_open(hn_series **series, hn_series_kind kind,
                                const hn_series_options *options, const void *saved, size_t size,
                                hn_error *error);
HN_API void hn_series_free(hn_series *series);

/* The set's coordinates, or the forecasters. Before the start, those of the saved state, if any. */
HN_API hn_names hn_series_names(const hn_series *series);

typedef struct {
    const hn_set *set;
    hn_names coordinates;    /* in the set's order */
    const char *description; /* saved, to say what differs if another set is brought; optional */
} hn_named_set;

/* `columns` must name the coordinates, in any order. An option that is given must agree with the
 * saved state, and the rest are taken from it. The series with the key "" uses the seed itself, and
 * any other a hash of the seed and its key. */
HN_API hn_status hn_series_start_learners(hn_series *series, hn_names columns,
                                          const hn_named_set *set,
                                          const hn_learner_options *options, hn_error *error);

/* The same for forecasts of `target`. A forecaster that the state lacks joins, and one that
 * `columns` lacks sleeps. `prior` is NULL, or has an entry for each column: NaN if none is given.
 */
HN_API hn_status hn_series_start_combiners(hn_series *series, hn_names columns, const char *target,
                                           const double *prior, const hn_combiner_options *options,
                                           hn_error *error);

/* The column that holds one of hn_series_names, or HN_NOWHERE for a forecaster who sleeps. */
HN_API size_t hn_series_column(const hn_series *series, size_t name);

/* How many forecasters joined a saved state. They are the last of hn_series_names. */
HN_API size_t hn_series_joined(const hn_series *series);

/* A word that is saved for the caller, to say how it read its tables. It starts as 0. */
HN_API uint64_t hn_series_reading(const hn_series *series);
HN_API void hn_series_set_reading(hn_series *series, uint64_t reading);

/* The options in force, or NULL for the other kind. */
HN_API const hn_learner_options *hn_series_learner_options(const hn_series *series);
HN_API const hn_combiner_options *hn_series_combiner_options(const hn_series *series);

/* The index of a series, which is added if it is new. A table of one series uses the key "". */
HN_API hn_status hn_series_find(hn_series *series, const char *key, size_t *index, hn_error *error);
HN_API size_t hn_series_count(const hn_series *series);
HN_API const char *hn_series_key(const hn_series *series, size_t index);

typedef enum {
    HN_ROW_PLAYED,
    HN_ROW_SEEN,        /* skipped: an earlier run has passed it */
    HN_ROW_LATE,        /* skipped: it, or its outcome, came after later rows were learned */
    HN_ROW_REVISED,     /* skipped: an earlier run learned it, with other numbers */
    HN_ROW_FIRST_PRICE, /* the prices that the first round starts from */
} hn_row_fate;

typedef struct {
    size_t count;
    const size_t *series; /* from hn_series_find */
    /* Never falling within a series. NULL makes every row new, and leaves no record of it. A date
     * counts microseconds since 1970 in UTC. A number x >= 0 is the bits of its double, and -x is
     * their negation. */
    const int64_t *times;
    const double *values;   /* count x columns: costs, or forecasts */
    const double *outcomes; /* for combiners */

    /* Each of these is optional. A row that is not played gets NaN. */
    unsigned char *fates; /* an hn_row_fate for each row */
    double *decisions;    /* count x columns: the decision charged, or the forecasters' weights */
    double *forecasts;    /* for combiners */
} hn_rows;

/* Plays the rows, each series on one thread. A series' last rows, while they have no outcome, are
 * pending: they are forecast, but count in no total and are not saved, so that a later run can
 * learn them. An error gives the row, and the column unless it is the outcome or the time. Price
 * relatives that look like prices give HN_BAD_OPTION. */
HN_API hn_status hn_series_feed(hn_series *series, const hn_rows *rows, hn_error *error);

/* What became of the rows fed since the object was opened. */
typedef struct {
    uint64_t new_rows, pending_rows, seen_rows, late_rows, revised_rows;
} hn_row_counts;

HN_API const hn_field *hn_row_count_fields(void);

/* From here on, `index` may be HN_POOLED. Totals cover every run so far. */
HN_API hn_row_counts hn_series_rows(const hn_series *series, size_t index);

/* The coming decision or weights, for each of hn_series_names. Pooled, their mean. */
HN_API hn_status hn_series_next(hn_series *series, size_t index, double *next, hn_error *error);

/* For learners: one vertex with that mean, of one series. */
HN_API hn_status hn_series_sample(hn_series *series, size_t index, double *vertex, hn_error *error);

/* For learners. Pooled, the totals and bounds are summed. `best_fixed_wealth` needs `hindsight`,
 * and a series that was not resumed. */
HN_API hn_status hn_series_ledger(hn_series *series, size_t index, hn_ledger *ledger,
                                  hn_error *error);

/* For combiners. `forecasters` is NULL, or has room for each of hn_series_names. */
HN_API hn_status hn_series_summarize(const hn_series *series, size_t index,
                                     hn_combiner_summary *summary,
                                     hn_forecaster_summary *forecasters, hn_error *error);

/* For combiners: hn_best_mix. The loss is NaN without `hindsight`, or for a resumed series. Pooled,
 * each series has its own mix, and the weights are their mean. */
HN_API hn_status hn_series_best_mix(hn_series *series, size_t index, double *weights, double *loss,
                                    hn_error *error);

HN_API hn_status hn_series_save(hn_series *series, hn_bytes *saved, hn_error *error);

#endif
