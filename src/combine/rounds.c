/* The rounds of a combiner: forecast a row, score it, and learn whichever outcome is now known. */
#include "combine/combiner.h"

#include "base/parallel.h"

#include <string.h>

/* Seats the forecasters of a row who are awake and have a prior. There may be none. */
static void seat(const hn_combiner *c, const double *row, hn_panel *panel) {
    size_t awake = 0;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < c->n; i++) {
        const double forecast = row[i], prior = c->prior[i];
        if (isnan(forecast) || prior <= 0) continue;
        c->who[awake] = i;
        c->forecasts[awake] = forecast;
        c->panel_prior[awake++] = prior;
        low = low < forecast ? low : forecast;
        high = high > forecast ? high : forecast;
    }
    *panel = (hn_panel){.loss = &c->loss,
                        .n = c->n,
                        .awake = awake,
                        .who = c->who,
                        .forecasts = c->forecasts,
                        .prior = c->panel_prior,
                        .low = low,
                        .high = high,
                        .scratch = c->scratch};
}

/* The rule's forecast of a row, before any bias correction. Its weights are left in the scratch. */
static double blend(const hn_combiner *c, const double *row, hn_panel *panel) {
    seat(c, row, panel);
    return panel->awake ? hn_rule_forecast(c->rule, c->memory, panel, c->weights) : NAN;
}

static double correct(const hn_combiner *c, double blended) {
    if (!c->options.correct_bias || isnan(blended)) return blended;
    return hn_bias_correct((const hn_bias *)c->bias, &c->loss, blended);
}

static void spread_weights(const hn_combiner *c, const hn_panel *panel, double *weights) {
    if (panel->awake < c->n) memset(weights, 0, c->n * sizeof *weights);
    for (size_t i = 0; i < panel->awake; i++) weights[c->who[i]] = c->weights[i];
}

/* Follows `blend` on the same row. */
static void learn(hn_combiner *c, const hn_panel *panel, double blended, double outcome) {
    if (!panel->awake || isnan(outcome)) return;
    const hn_lesson lesson = {.weights = c->weights,
                              .forecast = blended,
                              .outcome = outcome,
                              .keep = c->options.discount,
                              .share = 1};
    c->rule->learn(c->memory, panel, &lesson);
    if (c->options.correct_bias) hn_bias_learn((hn_bias *)c->bias, &c->loss, &lesson);
}

/* Holds back row number `index`, and learns the row whose wait ends. That row is blended afresh, so
 * the rule runs just as it would with no delay, and only its use lags. */
static void hold(hn_combiner *c, uint64_t index, const double *row, double outcome) {
    const uint64_t slots = c->options.delay - 1;
    double *slot = c->held + index % slots * (1 + c->n);
    if (index >= slots && !isnan(slot[0])) {
        hn_panel panel;
        const double blended = blend(c, slot + 1, &panel);
        learn(c, &panel, blended, slot[0]);
    }
    slot[0] = outcome;
    memcpy(slot + 1, row, c->n * sizeof *row);
}

static void score(hn_combiner *c, const double *row, double forecast, double outcome) {
    if (isnan(forecast)) {
        c->empty++;
        return;
    }
    const bool known = !isnan(outcome);
    c->rounds += known;
    c->skipped += !known;
    const hn_loss loss = c->loss;
    const double now = (double)(c->rounds + c->skipped);
    const double combined_loss = hn_loss_value(&loss, forecast, outcome);
    hn_tally *tallies = hn_tallies(c);
    double sum = 0, awake = 0;
    for (size_t i = 0; i < c->n; i++) {
        const double own = row[i];
        if (isnan(own)) continue;
        tallies[i].last_seen = now;
        if (!known) continue;
        tallies[i].rounds++;
        tallies[i].loss += hn_loss_value(&loss, own, outcome);
        tallies[i].combined_loss += combined_loss;
        sum += own;
        awake++;
    }
    if (!known) return;
    c->total += combined_loss;
    c->uniform_total += hn_loss_value(&loss, sum / awake, outcome);
}

/* Plays checked rows, or if not `advancing` only forecasts them. NULL outcomes are all missing. */
static hn_status play(hn_combiner *c, const double *forecasts, const double *outcomes, size_t rows,
                      bool advancing, double *combined, double *weights, hn_error *error) {
    size_t work = 0;
    for (size_t t = 0; t < rows; t++) {
        if ((work += c->n) > 4096) {
            work = 0;
            HN_TRY(hn_poll(error));
        }
        const double *row = forecasts + t * c->n;
        hn_panel panel;
        const double blended = blend(c, row, &panel), forecast = correct(c, blended);
        if (weights) spread_weights(c, &panel, weights + t * c->n);
        if (combined) combined[t] = forecast;
        if (!advancing) continue;
        const double outcome = outcomes ? outcomes[t] : NAN;
        if (c->options.delay == 1) {
            learn(c, &panel, blended, outcome);
        } else {
            hold(c, c->rounds + c->skipped + c->empty, row, outcome);
        }
        score(c, row, forecast, outcome);
    }
    return HN_OK;
}

hn_status hn_combiner_check(const hn_combiner *combiner, const double *forecasts,
                            const double *outcomes, size_t rows, hn_error *error) {
    return hn_loss_check(&combiner->loss, forecasts, outcomes, rows, combiner->n, error);
}

hn_status hn_combiner_run(hn_combiner *combiner, const double *forecasts, const double *outcomes,
                          size_t rows, double *combined, double *weights, hn_error *error) {
    HN_TRY(hn_combiner_check(combiner, forecasts, outcomes, rows, error));
    return play(combiner, forecasts, outcomes, rows, true, combined, weights, error);
}

hn_status hn_combiner_update(hn_combiner *combiner, const double *forecasts, double outcome,
                             double *combined, double *weights, hn_error *error) {
    return hn_combiner_run(combiner, forecasts, &outcome, 1, combined, weights, error);
}

hn_status hn_combiner_predict(hn_combiner *combiner, const double *forecasts, size_t rows,
                              double *combined, double *weights, hn_error *error) {
    HN_TRY(hn_combiner_check(combiner, forecasts, NULL, rows, error));
    if (rows <= 1 || combiner->options.delay == 1) {
        return play(combiner, forecasts, NULL, rows, false, combined, weights, error);
    }
    /* Later rows may use outcomes that are still held back. */
    hn_combiner *copy;
    HN_TRY(hn_combiner_copy(&copy, combiner, 0, NULL, error));
    const hn_status status = play(copy, forecasts, NULL, rows, true, combined, weights, error);
    hn_combiner_free(copy);
    return status;
}

void hn_combiner_next_weights(hn_combiner *combiner, const bool *awake, double *weights) {
    const double now = (double)(combiner->rounds + combiner->skipped);
    for (size_t i = 0; i < combiner->n; i++) {
        const double last = hn_tallies(combiner)[i].last_seen;
        const bool present = now == 0 || (last > 0 && now - last < 10);
        combiner->row[i] = (awake ? awake[i] : present) ? 0 : NAN;
    }
    hn_panel panel;
    blend(combiner, combiner->row, &panel);
    spread_weights(combiner, &panel, weights);
}
