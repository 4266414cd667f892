/* Means over seeds. The seeds run in waves, and are added up in order, so that memory does not
 * grow with them and threads change no bit. */
#include "base/hash.h"
#include "base/parallel.h"
#include "simulate/simulation.h"

#include <stdarg.h>
#include <stdio.h>

enum { ENTRIES_PER_POLL = 1 << 11, ENTRIES_PER_WAVE = 1 << 16, MAX_WAVE = HN_MAX_THREADS };

hn_status hn_run_poll(hn_run *run, uint64_t round, size_t entries, hn_error *error) {
    if (round * entries % ENTRIES_PER_POLL >= entries) return HN_OK;
    if (hn_poll(NULL) != HN_OK) *run->stopped = true;
    return *run->stopped ? HN_FAIL(error, HN_INTERRUPTED, "interrupted") : HN_OK;
}

typedef struct {
    hn_runner *trial;
    const void *design;
    hn_run runs[MAX_WAVE];
} wave;

static hn_status run_seed(void *context, size_t task, size_t worker, hn_error *error) {
    wave *w = context;
    return w->trial(w->design, &w->runs[task], error);
}

typedef struct {
    double count, mean, squares, bound, worst;
    bool in_expectation;
    double group_sums[HN_GROUPS], group_counts[HN_GROUPS];
} tally;

/* Welford's update. */
static void count_run(tally *t, const hn_run *run) {
    double surprise = run->value - t->mean;
    size_t group = (size_t)t->count++ % HN_GROUPS;
    t->group_sums[group] += run->value;
    t->group_counts[group]++;
    t->mean += surprise / t->count;
    t->squares += surprise * (run->value - t->mean);
    t->bound += (run->bound - t->bound) / t->count;
    if (run->bound > 0) t->worst = fmax(t->worst, run->value / run->bound);
    t->in_expectation = run->in_expectation;
}

/* Where runs are long, a wave has one for each thread. The caller's thread, which alone sees an
 * interruption, is then busy for as long as the others are. */
static hn_status run_seeds(const hn_simulation_options *o, wave *w, double work, tally *t,
                           hn_error *error) {
    size_t threads = hn_thread_count(o->threads);
    size_t width = (size_t)fmin(MAX_WAVE, (double)threads * ceil(ENTRIES_PER_WAVE / work));
    atomic_bool stopped = false;
    for (uint64_t first = 0; first < o->seeds; first += width) {
        size_t count = o->seeds - first < width ? (size_t)(o->seeds - first) : width;
        for (size_t i = 0; i < count; i++) {
            w->runs[i] = (hn_run){hn_mix(hn_mix(0, o->seed), first + i), &stopped, .bound = NAN};
        }
        HN_TRY(hn_parallel_for(count, threads, run_seed, w, error));
        for (size_t i = 0; i < count; i++) count_run(t, &w->runs[i]);
    }
    return HN_OK;
}

hn_sweep *hn_open_chart(hn_simulation *s, const char *variable, size_t methods, const char *title,
                        ...) {
    hn_sweep *chart = &s->charts[s->outcome.chart_count++];
    *chart = (hn_sweep){.variable = variable,
                        .quantity = "regret",
                        .first = s->measurements + s->outcome.measurement_count,
                        .methods = methods};
    va_list arguments;
    va_start(arguments, title);
    vsnprintf(chart->title, sizeof chart->title, title, arguments);
    va_end(arguments);
    return chart;
}

hn_status hn_measure(hn_simulation *s, const char *method, double x, hn_runner *trial,
                     const void *design, double work, hn_error *error) {
    wave w = {trial, design};
    tally t = {.worst = NAN};
    HN_TRY(run_seeds(&s->options, &w, work, &t, error));

    hn_sweep *chart = &s->charts[s->outcome.chart_count - 1];
    char *name = chart->names[chart->count % chart->methods];
    snprintf(name, sizeof chart->names[0], "%.*s", (int)sizeof chart->names[0] - 1, method);
    const char *bound_kind = t.in_expectation ? "in expectation" : "every run";
    chart->first[chart->count++] = (hn_measurement){
        .chart = chart->title,
        .method = name,
        .variable = chart->variable,
        .x = x,
        .quantity = chart->quantity,
        .mean = t.mean,
        .error = t.count > 1 ? sqrt(t.squares / (t.count - 1) / t.count) : NAN,
        .bound = t.bound,
        .bound_kind = isnan(t.bound) ? NULL : bound_kind,
        .ratio = t.in_expectation && t.bound > 0 ? t.mean / t.bound : t.worst,
    };
    double *pulls = s->pulls[s->outcome.measurement_count++];
    for (size_t g = 0; g < HN_GROUPS; g++) {
        pulls[g] = (t.group_sums[g] - t.group_counts[g] * t.mean) / t.count;
    }
    return HN_OK;
}

static hn_status measure_players(hn_simulation *s, hn_contest contest, double x, hn_error *error) {
    hn_game *game = &contest.game;
    double work = (double)game->rounds * (double)game->set->dim;
    if (contest.retune) contest.retune(game, contest.players);
    for (size_t i = 0; i < hn_last_chart(s)->methods; i++) {
        game->player = &contest.players[i];
        HN_TRY(hn_measure(s, game->player->name, x, hn_play, game, work, error));
    }
    return HN_OK;
}

hn_status hn_measure_contest(hn_simulation *s, hn_contest contest, double x, hn_error *error) {
    hn_set *made = NULL;
    if (!contest.game.set) {
        HN_TRY(hn_sized_set(&made, contest.set, contest.size, 0, error));
        contest.game.set = made;
    }
    hn_status status = measure_players(s, contest, x, error);
    hn_set_free(made);
    return status;
}

hn_status hn_sweep_rounds(hn_simulation *s, hn_contest contest, size_t points, uint64_t factor,
                          hn_error *error) {
    uint64_t longest = contest.game.rounds, divisor = 1;
    for (size_t i = 1; i < points; i++) divisor *= factor;
    for (; divisor > 0; divisor /= factor) {
        contest.game.rounds = longest / divisor;
        HN_TRY(hn_measure_contest(s, contest, (double)contest.game.rounds, error));
    }
    return HN_OK;
}

hn_status hn_sweep_sizes(hn_simulation *s, hn_contest contest, size_t most, hn_error *error) {
    for (; contest.size <= most; contest.size *= 4) {
        HN_TRY(hn_measure_contest(s, contest, (double)contest.size, error));
    }
    return HN_OK;
}
