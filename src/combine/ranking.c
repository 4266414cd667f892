/* A smoothed argmax of the regrets on the losses themselves. The smoothing is the root of the
 * summed variance of the losses under the weights played, so a forecaster who has lost its weight
 * hardly slows the choice among the rest. */
#include "combine/members.h"

#include "kernel/kernel.h"
#include "smoothing/gaussian.h"

typedef struct {
    double variance;
    double regret[];
} ranking;

static size_t memory_size(const hn_loss *loss, size_t n) { return HN_MEMORY(ranking, double, n); }

static size_t scratch_size(size_t n) { return n; }

/* Gathers the regrets into the scratch, and returns the largest. */
static double gather(const ranking *r, const hn_panel *panel) {
    double top = -INFINITY;
    for (size_t i = 0; i < panel->awake; i++) {
        const double regret = panel->scratch[i] = r->regret[panel->who[i]];
        top = top > regret ? top : regret;
    }
    return top;
}

/* The floor keeps the smoothing positive before any variance is seen. */
static double deviation(const ranking *r) { return sqrt(r->variance + 1e-300); }

static void weigh_softmax(const double *memory, const hn_panel *panel, double *weights) {
    const ranking *r = (const ranking *)memory;
    hn_kernel->softmax(panel->scratch, panel->awake, gather(r, panel), 1 / deviation(r), weights);
    for (size_t i = 0; i < panel->awake; i++) weights[i] *= panel->prior[i];
}

static void weigh_gaussian(const double *memory, const hn_panel *panel, double *weights) {
    const ranking *r = (const ranking *)memory;
    const double top = gather(r, panel);
    hn_gaussian_simplex(panel->scratch, panel->awake, top, 2 * deviation(r), weights, NULL, NULL);
}

static void learn(double *memory, const hn_panel *panel, const hn_lesson *lesson) {
    ranking *r = (ranking *)memory;
    const double keep = lesson->keep, share = lesson->share;
    for (size_t i = 0; keep < 1 && i < panel->n; i++) r->regret[i] *= keep;
    /* Measured from one of the losses, so that equal ones give no regret at all. */
    const double origin = lesson->losses[0];
    double expected = 0, variance = 0;
    for (size_t i = 0; i < panel->awake; i++) {
        expected += lesson->weights[i] * (lesson->losses[i] - origin);
    }
    /* Everyone counts a little, or a leader with all the weight would stop the smoothing's growth.
     */
    const double least_weight = 0.01 / (double)panel->awake;
    for (size_t i = 0; i < panel->awake; i++) {
        const double regret = share * (expected - (lesson->losses[i] - origin));
        r->regret[panel->who[i]] += regret;
        variance += (lesson->weights[i] + least_weight) * regret * regret;
    }
    r->variance = keep * keep * r->variance + variance;
}

const hn_mix_rule hn_softmax_ranking_rule = {
    .memory = memory_size, .scratch = scratch_size, .weigh = weigh_softmax, .learn = learn};
const hn_mix_rule hn_gaussian_ranking_rule = {
    .memory = memory_size, .scratch = scratch_size, .weigh = weigh_gaussian, .learn = learn};
