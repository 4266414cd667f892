/* Feeding through a report. The rows are fed in pieces that end where a bucket does, so that
 * running totals are read a few thousand times in all, and not in every round. */
#include "report/report.h"
#include "series/series.h"

#include <stdlib.h>

/* As a time, every date up to the year 9999 is smaller than this, and every usual number larger. */
#define DATE_LIMIT INT64_C(260000000000000000)

hn_status hn_report_new(hn_report **report, hn_series *series, hn_error *error) {
    *report = NULL;
    HN_TRY(hn_series_require(series, series->type, error));
    hn_report *r = calloc(1, sizeof *r);
    if (!r) return HN_OUT_OF_MEMORY(error);
    r->series = series;
    r->columns = series->columns;
    r->kind = hn_series_learner_options(series) ? &hn_learn_report : &hn_combine_report;
    r->next = calloc(hn_series_width(series), sizeof *r->next);
    r->forecasters = calloc(hn_series_width(series), sizeof *r->forecasters);
    if (!r->next || !r->forecasters) {
        hn_report_free(r);
        return HN_OUT_OF_MEMORY(error);
    }
    *report = r;
    return HN_OK;
}

void hn_report_free(hn_report *r) {
    if (!r) return;
    for (size_t i = 0; i < r->charted_count; i++) hn_history_free(&r->charted[i].history);
    free(r->spare);
    free(r->next);
    free(r->forecasters);
    free(r);
}

hn_status hn_report_sample(hn_report *r, hn_charted *charted, hn_error *error) {
    uint64_t rounds;
    HN_TRY(r->kind->sample(r, charted, &rounds, error));
    charted->sampled = charted->history.rounds;
    charted->earlier = rounds > charted->sampled ? rounds - charted->sampled : 0;
    return HN_OK;
}

static size_t place_of(const hn_report *r, size_t series) {
    size_t place = 0;
    while (place < r->charted_count && r->charted[place].series != series) place++;
    return place;
}

/* A series that has no chart yet may get one, whose first bucket is one round. */
static size_t piece_end(const hn_report *r, const hn_rows *rows, size_t start) {
    uint64_t room[HN_MOST_CHARTED + 1] = {0};
    for (size_t i = 0; i < r->charted_count; i++) room[i] = hn_history_room(&r->charted[i].history);
    room[r->charted_count] = r->charted_count < HN_MOST_CHARTED ? 1 : UINT64_MAX;
    for (size_t row = start; row < rows->count; row++) {
        if (--room[place_of(r, rows->series[row])] == 0) return row + 1;
    }
    return rows->count;
}

static double position(hn_report *r, int64_t time) {
    r->timed = true;
    if (time > -DATE_LIMIT && time < DATE_LIMIT) {
        r->dated |= time != 0;
        return (double)time / 1e6;
    }
    uint64_t bits = time < 0 ? -(uint64_t)time : (uint64_t)time;
    double size;
    memcpy(&size, &bits, sizeof size);
    return time < 0 ? -size : size;
}

static hn_status record(hn_report *r, const hn_rows *rows, const int64_t *times, size_t row,
                        hn_error *error) {
    size_t place = place_of(r, rows->series[row]);
    if (place == HN_MOST_CHARTED || rows->fates[row] != HN_ROW_PLAYED) return HN_OK;
    hn_history *h = &r->charted[place].history;
    if (place == r->charted_count) {
        r->charted[r->charted_count++].series = rows->series[row];
        HN_TRY(hn_history_init(h, HN_MOST_CHANNELS, r->columns, error));
    }
    hn_history_advance(h, times ? position(r, times[row]) : (double)h->rounds + 1);
    if (r->kind == &hn_combine_report && rows->outcomes) {
        hn_history_note(h, HN_OUTCOME, rows->outcomes[row]);
        hn_history_note(h, HN_FORECAST, rows->forecasts[row]);
        if (isnan(rows->forecasts[row])) return HN_OK;
    }
    hn_history_weigh(h, rows->decisions + row * r->columns);
    return HN_OK;
}

static hn_status feed_piece(hn_report *r, const hn_rows *piece, const int64_t *times,
                            hn_error *error) {
    HN_TRY(hn_series_play(r->series, piece, error));
    for (size_t row = 0; row < piece->count; row++) HN_TRY(record(r, piece, times, row, error));
    for (hn_charted *c = r->charted; c < r->charted + r->charted_count; c++) {
        bool bucket_ended = hn_history_room(&c->history) == c->history.width;
        if (bucket_ended && c->sampled < c->history.rounds) HN_TRY(hn_report_sample(r, c, error));
    }
    return HN_OK;
}

static hn_status add_spare_results(hn_report *r, hn_rows *rows, hn_error *error) {
    if (rows->count > r->spare_rows) {
        free(r->spare);
        r->spare = malloc(rows->count * ((r->columns + 1) * sizeof(double) + 1));
        r->spare_rows = r->spare ? rows->count : 0;
        if (!r->spare) return HN_OUT_OF_MEMORY(error);
    }
    double *forecasts = r->spare, *decisions = forecasts + rows->count;
    if (!rows->forecasts) rows->forecasts = forecasts;
    if (!rows->decisions) rows->decisions = decisions;
    if (!rows->fates) rows->fates = (unsigned char *)(decisions + rows->count * r->columns);
    return HN_OK;
}

static hn_rows slice(const hn_rows *rows, size_t start, size_t end, size_t columns) {
    return (hn_rows){.count = end - start,
                     .series = rows->series + start,
                     .times = rows->times ? rows->times + start : NULL,
                     .values = rows->values + start * columns,
                     .outcomes = rows->outcomes ? rows->outcomes + start : NULL,
                     .fates = rows->fates + start,
                     .decisions = rows->decisions + start * columns,
                     .forecasts = rows->forecasts + start};
}

static hn_status feed_pieces(hn_report *r, const hn_rows *rows, const int64_t *times,
                             hn_error *error) {
    for (size_t start = 0, end; start < rows->count; start = end) {
        end = piece_end(r, rows, start);
        hn_rows piece = slice(rows, start, end, r->columns);
        hn_status status = feed_piece(r, &piece, times ? times + start : NULL, error);
        if (status == HN_BAD_VALUE && error && error->row != HN_NOWHERE) {
            hn_error_locate(error, start + error->row, HN_NOWHERE);
        }
        HN_TRY(status);
    }
    return HN_OK;
}

hn_status hn_report_feed(hn_report *r, const hn_rows *given, const int64_t *times,
                         hn_error *error) {
    if (!given->count) return HN_OK;
    hn_rows rows = *given;
    HN_TRY(add_spare_results(r, &rows, error));
    HN_TRY(feed_pieces(r, &rows, times, error));
    return hn_series_review(r->series, &rows, error);
}
