/* The inside of a combiner, shared by its life cycle, its rounds and its summary. */
#ifndef HN_COMBINE_COMBINER_H
#define HN_COMBINE_COMBINER_H

#include "combine/bias.h"

/* A forecaster's totals over the rounds in which it was awake. Doubles count exactly to 2^53. */
typedef struct {
    double rounds, loss, combined_loss;
    double last_seen; /* the combiner's rounds + skipped, after the last row it took part in */
} hn_tally;

struct hn_combiner {
    hn_combiner_options options;
    size_t n;
    double *prior;

    hn_loss loss;
    const hn_mix_rule *rule;

    double *memory; /* the rule's */
    double *bias;   /* an hn_bias, if the options ask for one */
    /* A ring of the last delay - 1 rows, each an outcome and then its forecasts. */
    double *held;
    uint64_t rounds, skipped, empty;
    double total, uniform_total;
    double *tallies; /* an hn_tally for each forecaster */

    /* Scratch: the panel's arrays, its weights, a whole row, and the rule's own. */
    size_t *who;
    double *forecasts, *panel_prior, *weights, *row, *scratch;
};

static inline hn_tally *hn_tallies(const hn_combiner *c) { return (hn_tally *)c->tallies; }

/* Checks options, which may be NULL, and fills in their defaults. */
hn_status hn_combiner_resolve(hn_combiner_options *resolved, hn_loss *loss,
                              const hn_combiner_options *options, hn_error *error);

/* A copy with `count` more forecasters, who have slept until now. */
hn_status hn_combiner_copy(hn_combiner **copy, const hn_combiner *c, size_t count,
                           const double *prior, hn_error *error);

#endif
