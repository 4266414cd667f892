/* Keyed series: any split of the rows, on any threads, equals a combiner or learner used alone. */
#include "support.h"

#include "base/hash.h"

enum { SERIES = 3, WIDTH = 3, ROUNDS = 3000, ROWS = SERIES * ROUNDS };

static const char *const names[] = {"a", "b", "c", "d"}, *const keys[SERIES] = {"x", "y", "z"};
static double values[ROWS][WIDTH], outcomes[ROWS];
static int64_t times[ROWS];
static size_t indices[ROWS];

static double uniform(uint64_t counter) { return (double)(hn_mix(7, counter) >> 11) * 0x1p-53; }

/* The series take turns. Pairs of rounds share a time, and most outcomes are missing. */
static int fill(void **unused) {
    for (size_t row = 0; row < ROWS; row++) {
        indices[row] = row % SERIES;
        times[row] = (int64_t)(row / SERIES / 2);
        outcomes[row] = uniform(8 * row) < 0.75 ? NAN : uniform(8 * row + 1);
        for (size_t i = 0; i < WIDTH; i++) values[row][i] = 1 + 0.1 * uniform(8 * row + 2 + i);
    }
    return 0;
}

typedef struct {
    hn_series_kind kind;
    hn_series_options options;
    size_t width; /* a fourth column reads into the next row, which serves as well as any */
} plan;

static hn_status start(hn_series *s, const plan *p) {
    hn_names columns = {names, p->width ? p->width : WIDTH};
    if (p->kind == HN_COMBINERS) {
        hn_combiner_options options = {.delay = 3};
        return hn_series_start_combiners(s, columns, "y", NULL, &options, &last_error);
    }
    hn_set *set;
    HN_TRY(hn_set_simplex(&set, WIDTH, &last_error));
    hn_learner_options options = {.method = "entropy", .loss = "log-wealth"};
    hn_status status =
        hn_series_start_learners(s, columns, &(hn_named_set){set, columns}, &options, &last_error);
    hn_set_free(set);
    return status;
}

static hn_status feed(hn_series *s, size_t from, size_t to, size_t step, double *forecasts) {
    size_t index;
    for (size_t i = 0; i < SERIES; i++) HN_TRY(hn_series_find(s, keys[i], &index, &last_error));
    for (size_t at = from; at < to; at += step) {
        hn_rows rows = {.count = step < to - at ? step : to - at,
                        .series = indices + at,
                        .times = times + at,
                        .values = values[at],
                        .outcomes = outcomes + at,
                        .forecasts = forecasts ? forecasts + at : NULL};
        HN_TRY(hn_series_feed(s, &rows, &last_error));
    }
    return HN_OK;
}

static hn_status summarize(hn_series *s, const plan *p) {
    double weights[WIDTH + 1], loss;
    HN_TRY(hn_series_next(s, HN_POOLED, weights, &last_error));
    if (p->kind == HN_LEARNERS) return hn_series_ledger(s, HN_POOLED, &(hn_ledger){0}, &last_error);
    HN_TRY(hn_series_summarize(s, HN_POOLED, &(hn_combiner_summary){0}, NULL, &last_error));
    return hn_series_best_mix(s, HN_POOLED, weights, &loss, &last_error);
}

/* One run, which replaces the state. */
static hn_status run(const plan *p, hn_bytes *state, size_t from, size_t to, size_t step,
                     double *forecasts) {
    hn_series *s;
    HN_TRY(hn_series_open(&s, p->kind, &p->options, state->data, state->size, &last_error));
    hn_bytes_free(state);
    hn_status status = start(s, p);
    if (status == HN_OK) status = feed(s, from, to, step, forecasts);
    if (status == HN_OK) status = summarize(s, p);
    if (status == HN_OK) status = hn_series_save(s, state, &last_error);
    hn_series_free(s);
    return status;
}

static void each_series_is_a_combiner_alone(void **unused) {
    static double forecasts[ROWS];
    hn_bytes state = {0};
    assert_ok(run(&(plan){HN_COMBINERS, {.threads = 3}}, &state, 0, ROWS, 4999, forecasts));
    hn_bytes_free(&state);
    hn_combiner *alone;
    assert_ok(
        hn_combiner_new(&alone, WIDTH, NULL, &(hn_combiner_options){.delay = 3}, &last_error));
    for (size_t row = 1; row < ROWS; row += SERIES) {
        double forecast;
        assert_ok(
            hn_combiner_update(alone, values[row], outcomes[row], &forecast, NULL, &last_error));
        assert_true(forecast == forecasts[row]);
    }
    hn_combiner_free(alone);
}

static void overlapping_runs_leave_the_state_of_one(void **unused) {
    for (hn_series_kind kind = HN_LEARNERS; kind <= HN_COMBINERS; kind++) {
        plan p = {kind, {.threads = 2, .prices = kind == HN_LEARNERS}};
        hn_bytes whole = {0}, pieces = {0};
        assert_ok(run(&p, &whole, 0, ROWS, ROWS, NULL));
        for (size_t to = 0, step = 1; to < ROWS; step += 7) {
            size_t from = to > 400 ? to - 400 : 0;
            to = to + 13 * step < ROWS ? to + 13 * step : ROWS;
            assert_ok(run(&p, &pieces, from, to, step, NULL));
        }
        assert_int_equal(whole.size, pieces.size);
        assert_memory_equal(whole.data, pieces.data, whole.size);
        hn_bytes_free(&whole);
        hn_bytes_free(&pieces);
    }
}

static void misuse_is_refused(void **unused) {
    hn_series *s;
    size_t index;
    hn_bytes saved;
    assert_ok(hn_series_open(&s, HN_COMBINERS, NULL, NULL, 0, &last_error));
    assert_refused(hn_series_find(s, "x", &index, &last_error), "have not started");
    assert_refused(start(s, &(plan){HN_LEARNERS}), "do not learn");
    assert_ok(start(s, &(plan){HN_COMBINERS}));
    assert_refused(start(s, &(plan){HN_COMBINERS}), "only once");
    assert_ok(feed(s, 30, 60, 30, NULL));
    assert_refused(hn_series_next(s, SERIES, (double[WIDTH]){0}, &last_error), "no series 3");
    assert_refused(feed(s, 0, 30, 30, NULL), "row 0: the time is earlier");
    assert_refused(hn_series_save(s, &saved, &last_error), "have failed");
    hn_series_free(s);
}

static hn_status two_runs(void *context) {
    plan p = *(plan *)context;
    hn_bytes state = {0};
    hn_status status = run(&p, &state, 0, 24, 9, NULL);
    if (p.kind == HN_COMBINERS) p.width = WIDTH + 1;
    if (status == HN_OK) status = run(&p, &state, 12, 36, 9, NULL);
    hn_bytes_free(&state);
    return status;
}

static void allocations_may_fail(void **unused) {
    hn_series_options options = {.hindsight = true, .threads = 1};
    assert_survives_allocation_failures(two_runs, &(plan){HN_COMBINERS, options});
    assert_survives_allocation_failures(two_runs, &(plan){HN_LEARNERS, options});
    options.prices = true;
    assert_survives_allocation_failures(two_runs, &(plan){HN_LEARNERS, options});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_series_is_a_combiner_alone),
        cmocka_unit_test(overlapping_runs_leave_the_state_of_one),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(allocations_may_fail),
    };
    return cmocka_run_group_tests(tests, fill, NULL);
}
