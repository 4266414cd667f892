/* Separate objects on separate threads, sharing one set, and the library's own threads. The make
 * target test-thread runs this under ThreadSanitizer. */
#include "support.h"

#include "base/hash.h"
#include "kernel/random.h"

#include <pthread.h>

enum { DIM = 40, ROUNDS = 24, THREADS = 3 };

static double table[ROUNDS][DIM];
static hn_set *simplex, *top_k;

/* Each job folds everything that it computes into `digest`. */
typedef hn_status job(uint64_t threads, uint64_t *digest);

static hn_status learn_on(const hn_set *set, hn_learner_options options, uint64_t *digest) {
    double decisions[ROUNDS][DIM];
    hn_learner *learner;
    HN_TRY(hn_learner_new(&learner, set, &options, NULL));
    hn_status status = hn_learner_run(learner, table[0], ROUNDS / 4, decisions[0], NULL);
    if (status == HN_OK) *digest = hn_hash(*digest, decisions, sizeof decisions / 4);
    hn_learner_free(learner);
    return status;
}

static hn_status learn(uint64_t threads, uint64_t *digest) {
    HN_TRY(learn_on(simplex, (hn_learner_options){0}, digest));
    return learn_on(top_k, (hn_learner_options){.samples = 4000, .threads = threads}, digest);
}

static hn_status tune(uint64_t threads, uint64_t *digest) {
    hn_tuner *tuner;
    HN_TRY(hn_tuner_new(&tuner, simplex, NULL, NULL, NULL));
    hn_status status = HN_OK;
    for (size_t t = 0; t < ROUNDS && status == HN_OK; t++) {
        uint64_t trial;
        double a[DIM] = {0}, b[DIM] = {0};
        status = hn_tuner_ask(tuner, &trial, a, b, NULL);
        if (status == HN_OK) status = hn_tuner_tell(tuner, trial, a[t], b[t], NULL, NULL);
        *digest = hn_hash(*digest, a, sizeof a);
    }
    hn_tuner_free(tuner);
    return status;
}

static hn_status combine(uint64_t threads, uint64_t *digest) {
    enum { ROWS = ROUNDS * DIM / 2, KEYS = 4 };
    static const char *const columns[] = {"first", "second"};
    size_t owners[ROWS];
    double forecasts[ROWS];
    hn_series *series;
    hn_series_options options = {.threads = threads};
    HN_TRY(hn_series_open(&series, HN_COMBINERS, &options, NULL, 0, NULL));
    hn_status status =
        hn_series_start_combiners(series, (hn_names){columns, 2}, "y", NULL, NULL, NULL);
    for (size_t row = 0; row < ROWS && status == HN_OK; row++) {
        status = hn_series_find(series, (char[]){(char)('a' + row % KEYS), 0}, &owners[row], NULL);
    }
    hn_rows rows = {.count = ROWS,
                    .series = owners,
                    .values = table[0],
                    .outcomes = table[ROUNDS / 2],
                    .forecasts = forecasts};
    if (status == HN_OK) status = hn_series_feed(series, &rows, NULL);
    if (status == HN_OK) *digest = hn_hash(*digest, forecasts, sizeof forecasts);
    hn_series_free(series);
    return status;
}

static hn_status simulate(uint64_t threads, uint64_t *digest) {
    hn_simulation *simulation;
    hn_simulation_options options = {.rounds = 100, .seeds = 4, .threads = threads};
    HN_TRY(hn_simulate(&simulation, &options, NULL));
    *digest = hn_hash(*digest, &hn_simulation_outcome(simulation)->measurements->mean, 8);
    hn_simulation_free(simulation);
    return HN_OK;
}

typedef struct {
    uint64_t threads, digest;
    hn_status status;
} worker;

static void *do_every_job(void *argument) {
    static job *const jobs[] = {learn, tune, combine, simulate};
    worker *w = argument;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs && w->status == HN_OK; i++) {
        w->status = jobs[i](w->threads, &w->digest);
    }
    return NULL;
}

static void threads_get_the_results_of_one(void **state) {
    worker workers[THREADS], alone = {.threads = 1};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) { /* first, so that they also race to fill the tables */
        workers[i] = (worker){.threads = i + 1};
        assert_int_equal(pthread_create(&threads[i], NULL, do_every_job, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    do_every_job(&alone);
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].status, HN_OK);
        assert_true(workers[i].digest == alone.digest);
    }
}

int main(void) {
    hn_random random = {.seed = 1};
    for (size_t t = 0; t < ROUNDS; t++) {
        for (size_t i = 0; i < DIM; i++) table[t][i] = hn_random_normal(&random);
    }
    if (hn_set_simplex(&simplex, DIM, NULL) || hn_set_top_k(&top_k, DIM, 3, NULL)) return 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_get_the_results_of_one)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hn_set_free(simplex);
    hn_set_free(top_k);
    return failures;
}
