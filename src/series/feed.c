/* Feeding rows: each series gets its own in order, and the series are shared among threads. */
#include "base/parallel.h"
#include "series/series.h"
#include "set/set.h"

/* A task is a run of series with about this many numbers, whatever the number of threads. */
enum { TASK_VALUES = 4096, SCRATCH_ROWS = 4, CACHE_LINE_DOUBLES = 16 };

typedef struct {
    const hn_series *series;
    const hn_rows *rows;
    size_t *next;  /* for each row, the following row of its series */
    size_t *queue; /* the series that have rows */
    size_t queued, per_task;
    double *scratch;
    size_t scratch_size; /* of each worker */
} job;

hn_status hn_member_keep(hn_member *member, const double *values, size_t count, double outcome,
                         hn_error *error) {
    if (member->rows.count + count > HN_MAX_HINDSIGHT) member->keeps_rows = false;
    if (!member->keeps_rows) return HN_OK;
    HN_TRY(hn_list_add(&member->rows, values, count, sizeof *values, error));
    return hn_list_add(&member->outcomes, &outcome, 1, sizeof outcome, error);
}

static bool has_outcome(const job *j, size_t row) {
    return j->series->type == &hn_learner_model || !isnan(j->rows->outcomes[row]);
}

static const double *gather(const hn_series *s, const double *row, double *values) {
    if (s->in_order) return row;
    for (size_t i = 0; i < hn_series_width(s); i++) {
        values[i] = s->column_of[i] == HN_NOWHERE ? NAN : row[s->column_of[i]];
    }
    return values;
}

static void write_results(const job *j, size_t row, const hn_turn *turn) {
    const hn_series *s = j->series;
    const hn_rows *rows = j->rows;
    bool played = turn->fate == HN_ROW_PLAYED;
    if (rows->fates) rows->fates[row] = (unsigned char)turn->fate;
    if (rows->forecasts) rows->forecasts[row] = turn->forecast;
    if (!rows->decisions || (played && s->in_order)) return;
    double *out = rows->decisions + row * s->columns;
    for (size_t i = 0; i < hn_series_width(s); i++) {
        if (s->column_of[i] != HN_NOWHERE) out[s->column_of[i]] = played ? turn->decision[i] : NAN;
    }
}

static void count_row(hn_row_counts *counts, const hn_turn *turn) {
    if (turn->fate == HN_ROW_SEEN) {
        counts->seen_rows++;
    } else if (turn->fate == HN_ROW_LATE) {
        counts->late_rows++;
    } else if (turn->fate == HN_ROW_REVISED) {
        counts->revised_rows++;
    } else if (turn->pending) {
        counts->pending_rows++;
    } else {
        counts->new_rows += 1 + counts->pending_rows;
        counts->pending_rows = 0;
    }
}

static hn_status play_if_new(const hn_series *s, hn_member *member, int64_t time, hn_turn *turn,
                             hn_error *error) {
    if (member->timed && time < member->latest) {
        return HN_FAIL(error, HN_BAD_VALUE, "the time is earlier than the row before");
    }
    member->timed = true;
    member->latest = time;
    hn_trace trace = hn_trace_of(time, turn->values, hn_series_width(s), turn->outcome);
    if (!s->options.append) HN_TRY(hn_mark_judge(&member->mark, trace, &turn->fate, error));
    if (turn->fate != HN_ROW_PLAYED) return HN_OK;
    HN_TRY(s->type->play(s, member, turn, error));
    return hn_mark_note(&member->mark, trace, error);
}

static hn_status feed_row(const job *j, hn_member *member, size_t row, double *scratch,
                          hn_error *error) {
    const hn_series *s = j->series;
    const hn_rows *rows = j->rows;
    size_t n = hn_series_width(s);
    hn_turn turn = {.values = gather(s, rows->values + row * s->columns, scratch),
                    .outcome = s->type == &hn_learner_model ? 0 : rows->outcomes[row],
                    .pending = row >= member->decided,
                    .scratch = scratch + n,
                    .forecast = NAN};
    if (rows->decisions) turn.decision = s->in_order ? rows->decisions + row * n : scratch + 3 * n;
    hn_status status = rows->times ? play_if_new(s, member, rows->times[row], &turn, error)
                                   : s->type->play(s, member, &turn, error);
    if (status == HN_BAD_VALUE && error) {
        if (error->column < n) error->column = s->column_of[error->column];
        hn_error_locate(error, row, HN_NOWHERE);
    }
    HN_TRY(status);
    count_row(&member->counts, &turn);
    write_results(j, row, &turn);
    return HN_OK;
}

static hn_status feed_series(void *context, size_t task, size_t worker, hn_error *error) {
    const job *j = context;
    double *scratch = j->scratch + worker * j->scratch_size;
    size_t unpolled = 0;
    for (size_t at = task * j->per_task; at < j->queued && at < (task + 1) * j->per_task; at++) {
        hn_member *member = hn_member_at(j->series, j->queue[at]);
        member->queued = false;
        for (size_t row = member->first; row != HN_NOWHERE; row = j->next[row]) {
            HN_TRY(feed_row(j, member, row, scratch, error));
            if ((unpolled += j->series->columns) < TASK_VALUES) continue;
            unpolled = 0;
            HN_TRY(hn_poll(error));
        }
    }
    return HN_OK;
}

static hn_status link_rows(job *j, hn_error *error) {
    for (size_t row = 0; row < j->rows->count; row++) {
        size_t index = j->rows->series[row];
        if (index >= j->series->members.count) {
            return HN_FAIL_AT(error, row, HN_NOWHERE, "there is no series %zu", index);
        }
        hn_member *member = hn_member_at(j->series, index);
        if (member->queued) {
            j->next[member->last] = row;
        } else {
            j->queue[j->queued++] = index;
            member->queued = true;
            member->first = row;
            member->decided = 0;
        }
        member->last = row;
        j->next[row] = HN_NOWHERE;
        if (has_outcome(j, row)) member->decided = row + 1;
    }
    return HN_OK;
}

static hn_status run(job *j, size_t threads, hn_error *error) {
    HN_TRY(link_rows(j, error));
    j->per_task = 1 + TASK_VALUES * j->queued / (j->rows->count * j->series->columns);
    size_t tasks = (j->queued + j->per_task - 1) / j->per_task;
    return hn_parallel_for(tasks, threads, feed_series, j, error);
}

hn_status hn_series_play(hn_series *s, const hn_rows *rows, hn_error *error) {
    HN_TRY(hn_series_require(s, s->type, error));
    if (!rows->count) return HN_OK;
    size_t most = s->members.count < rows->count ? s->members.count : rows->count;
    size_t threads =
        most < 2 || (s->set && s->set->serial) ? 1 : hn_thread_count(s->options.threads);
    job j = {.series = s,
             .rows = rows,
             .scratch_size = SCRATCH_ROWS * hn_series_width(s) + CACHE_LINE_DOUBLES};
    j.next = malloc((rows->count + most) * sizeof *j.next);
    j.scratch = malloc(threads * j.scratch_size * sizeof *j.scratch);
    if (j.next) j.queue = j.next + rows->count;
    hn_status status = j.next && j.scratch ? run(&j, threads, error) : HN_OUT_OF_MEMORY(error);
    free(j.next);
    free(j.scratch);
    s->ready = status == HN_OK;
    return status;
}

hn_status hn_series_feed(hn_series *s, const hn_rows *rows, hn_error *error) {
    HN_TRY(hn_series_play(s, rows, error));
    return hn_series_review(s, rows, error);
}
