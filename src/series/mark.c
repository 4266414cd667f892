#include "series/mark.h"

#include "base/hash.h"

#include <math.h>

enum { GAPS_KEPT = 1000, RECENT_KEPT = 32, TRACE_WORDS = 3 };

/* How much of two traces to compare. */
typedef enum { BY_TIME, BY_VALUES, BY_OUTCOME } likeness;

typedef struct hn_claim {
    hn_trace trace;
    uint64_t left;
} claim;

static uint64_t mix_real(uint64_t hash, double value) {
    uint64_t word;
    value += 0; /* -0 is 0 */
    memcpy(&word, &value, sizeof word);
    return hn_mix(hash, word);
}

hn_trace hn_trace_of(int64_t time, const double *values, size_t count, double outcome) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(values[i])) hash += mix_real(i + 1, values[i]);
    }
    return (hn_trace){time, hash | 1, isnan(outcome) ? 0 : mix_real(1, outcome) | 1};
}

void hn_mark_visit(hn_visitor *v, hn_mark *mark) {
    uint64_t *words = mark->traces.items;
    hn_visit_count(v, "passed", &mark->passed);
    hn_visit_flag(v, "has_ties", &mark->has_ties);
    hn_visit_size(v, "remembered", &mark->settled, 2 * GAPS_KEPT + RECENT_KEPT + HN_MAX_TIES);
    hn_visit_size(v, "gaps", &mark->gaps, mark->settled ? mark->settled - 1 : 0);
    hn_visit_counts(v, "traces", &words, TRACE_WORDS * mark->settled);
    if (v->mode == HN_LOADING) mark->traces = (hn_list){words, mark->settled, mark->settled};
    if (v->mode == HN_FREEING) free(mark->claims);
}

static int compare(const hn_trace *a, const hn_trace *b, likeness by) {
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    if (by >= BY_VALUES && a->values != b->values) return a->values < b->values ? -1 : 1;
    if (by >= BY_OUTCOME && a->outcome != b->outcome) return a->outcome < b->outcome ? -1 : 1;
    return 0;
}

static int compare_claims(const void *a, const void *b) { return compare(a, b, BY_OUTCOME); }

hn_status hn_mark_resume(hn_mark *mark, bool same_columns, hn_error *error) {
    hn_trace *traces = mark->traces.items;
    mark->passed_earlier = mark->passed;
    if (!mark->settled) return HN_OK;
    mark->recent_from = traces[mark->gaps].time;
    claim *claims = mark->claims = malloc(mark->settled * sizeof *claims);
    if (!claims) return HN_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < mark->settled; i++) {
        if (!same_columns) traces[i].values = 0;
        claims[i] = (claim){traces[i], 1};
    }
    qsort(claims, mark->settled, sizeof *claims, compare_claims);
    size_t last = 0;
    for (size_t i = 1; i < mark->settled; i++) {
        if (compare_claims(&claims[last], &claims[i]) == 0) {
            claims[last].left++;
        } else {
            claims[++last] = claims[i];
        }
    }
    mark->claim_count = last + 1;
    return HN_OK;
}

/* The first claim that does not sort before the row. */
static size_t first_claim(const hn_mark *mark, hn_trace row, likeness by) {
    size_t at = 0;
    for (size_t end = mark->claim_count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (compare(&mark->claims[middle].trace, &row, by) < 0) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    return at;
}

/* Uses up a remembered row that is like this one, if any is left. */
static const hn_trace *take_exactly(hn_mark *mark, hn_trace row, likeness by) {
    size_t at = first_claim(mark, row, by);
    for (; at < mark->claim_count && compare(&mark->claims[at].trace, &row, by) == 0; at++) {
        if (!mark->claims[at].left) continue;
        mark->claims[at].left--;
        return &mark->claims[at].trace;
    }
    return NULL;
}

static const hn_trace *take(hn_mark *mark, hn_trace row, likeness by) {
    const hn_trace *found = take_exactly(mark, row, by);
    return found ? found : take_exactly(mark, (hn_trace){row.time, 0, row.outcome}, by);
}

static hn_row_fate judge_earlier(hn_mark *mark, hn_trace row) {
    mark->overlaps = true;
    if (!row.outcome) {
        bool passed = row.time < mark->recent_from ||
                      mark->claims[first_claim(mark, row, BY_TIME)].trace.time == row.time;
        return passed ? HN_ROW_SEEN : HN_ROW_LATE;
    }
    likeness same_row = mark->has_ties ? BY_VALUES : BY_TIME;
    if (row.time < mark->recent_from) return take(mark, row, same_row) ? HN_ROW_LATE : HN_ROW_SEEN;
    if (take(mark, row, BY_OUTCOME)) return HN_ROW_SEEN;
    const hn_trace *old = take(mark, row, same_row);
    return old && old->outcome ? HN_ROW_REVISED : HN_ROW_LATE;
}

/* A row at the last time learned that matches none is either one more at that time, or an old one
 * with new numbers. A table that reaches further back must hold the old rows, and a series without
 * ties is unlikely to start them: either sign will do if the forecasts match, and otherwise both.
 * A long past without a tie counts as both. */
static hn_row_fate judge_tie(hn_mark *mark, hn_trace row) {
    if (take(mark, row, BY_OUTCOME)) return HN_ROW_SEEN;
    if (take(mark, (hn_trace){row.time, row.values, 0}, BY_OUTCOME)) return HN_ROW_LATE;
    bool long_past = mark->passed_earlier >= RECENT_KEPT;
    bool old = ((mark->overlaps || !mark->has_ties) && take(mark, row, BY_VALUES)) ||
               ((mark->overlaps || long_past) && !mark->has_ties && take(mark, row, BY_TIME));
    if (!old) return HN_ROW_PLAYED;
    return row.outcome ? HN_ROW_REVISED : HN_ROW_SEEN;
}

/* The bits of any ordinary double lie beyond every date. */
static bool is_number(int64_t time) { return time > INT64_MAX / 8 || time < -(INT64_MAX / 8); }

hn_status hn_mark_judge(hn_mark *mark, hn_trace row, hn_row_fate *fate, hn_error *error) {
    *fate = HN_ROW_PLAYED;
    if (!mark->claim_count) return HN_OK;
    int64_t last = mark->claims[mark->claim_count - 1].trace.time;
    if (last && row.time && is_number(last) != is_number(row.time)) {
        return HN_FAIL(error, HN_BAD_VALUE, "the time is a %s, but the state's times are %ss",
                       is_number(last) ? "date" : "number", is_number(last) ? "number" : "date");
    }
    if (row.time <= last) *fate = row.time < last ? judge_earlier(mark, row) : judge_tie(mark, row);
    return HN_OK;
}

/* Moves the mark to the last trace. Rows cease to be recent a whole time at once, and then only
 * the gaps among them are kept. */
static void settle(hn_mark *mark) {
    hn_trace *traces = mark->traces.items;
    size_t count = mark->traces.count, from = mark->gaps;
    mark->passed += count - mark->settled;
    for (size_t i = mark->settled ? mark->settled : 1; i < count; i++) {
        mark->has_ties |= traces[i].time == traces[i - 1].time;
    }
    int64_t recent = count - from > RECENT_KEPT ? traces[count - RECENT_KEPT].time : INT64_MIN;
    for (; traces[from].time < recent; from++) {
        if (!traces[from].outcome) traces[mark->gaps++] = traces[from];
        if (mark->gaps < (size_t)2 * GAPS_KEPT) continue;
        mark->gaps = GAPS_KEPT;
        memcpy(traces, traces + GAPS_KEPT, GAPS_KEPT * sizeof *traces);
    }
    if (from > mark->gaps) {
        memmove(traces + mark->gaps, traces + from, (count - from) * sizeof *traces);
    }
    mark->settled = mark->traces.count = mark->gaps + count - from;
}

hn_status hn_mark_note(hn_mark *mark, hn_trace row, hn_error *error) {
    const hn_trace *traces = mark->traces.items;
    size_t count = mark->traces.count;
    if (count && row.time < traces[count - 1].time) return HN_OK; /* appended out of turn */
    if (count >= HN_MAX_TIES && traces[count - HN_MAX_TIES].time == row.time) {
        return HN_FAIL(error, HN_BAD_VALUE, "more than the limit of %d rows have this time",
                       HN_MAX_TIES);
    }
    HN_TRY(hn_list_add(&mark->traces, &row, 1, sizeof row, error));
    if (row.outcome) settle(mark);
    return HN_OK;
}
