/* How far a series has come: enough to know, of any row, whether an earlier run has passed it. */
#ifndef HN_SERIES_MARK_H
#define HN_SERIES_MARK_H

#include "base/state.h"
#include "series/list.h"

#include <hannan/series.h>

/* What is remembered of a row. */
typedef struct {
    int64_t time;
    uint64_t values;  /* a hash; 0 once the columns have changed, and it can match any row */
    uint64_t outcome; /* a hash; 0 if there was none */
} hn_trace;

hn_trace hn_trace_of(int64_t time, const double *values, size_t count, double outcome);

/* Zeroed, it has seen nothing. */
typedef struct {
    /* Traces in time order: the latest gaps (rows passed without an outcome), then every recent
     * row up to the last one learned, and then, from `settled` on, the pending rows. */
    hn_list traces;
    size_t gaps, settled;
    uint64_t passed; /* rows in all, but for the pending */
    bool has_ties;   /* some two of them had the same time */

    /* As loaded: the distinct traces, sorted, each with the rows that it can still account for. */
    struct hn_claim *claims;
    size_t claim_count;
    uint64_t passed_earlier;
    int64_t recent_from; /* from this time on, every row has its trace */
    bool overlaps;       /* this run has brought a row from before the last time learned */
} hn_mark;

/* Saves, loads or frees it. */
void hn_mark_visit(hn_visitor *v, hn_mark *mark);

/* Follows a load. */
hn_status hn_mark_resume(hn_mark *mark, bool same_columns, hn_error *error);

/* Whether the row is to be played, or an earlier run has passed it. */
hn_status hn_mark_judge(hn_mark *mark, hn_trace row, hn_row_fate *fate, hn_error *error);

/* Records a row that was played. */
hn_status hn_mark_note(hn_mark *mark, hn_trace row, hn_error *error);

#endif
