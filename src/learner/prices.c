/* Prices and price relatives: converting the one, and telling it from the other. */
#include "learner/learner.h"

#include <hannan/portfolio.h>

enum { ROWS_JUDGED = 4096, ENOUGH_MOVES = 20 };

hn_status hn_check_relatives(const double *relatives, size_t rounds, size_t assets,
                             hn_error *error) {
    for (size_t t = 0; t < rounds; t++) {
        const double *row = relatives + t * assets;
        hn_range range = hn_kernel->range(row, assets);
        if (range.low >= 0 && range.high <= HN_MAX_COST && range.high >= 1 / HN_MAX_COST) continue;
        if (hn_check_within(row, assets, HN_MAX_COST, "the price relative", error) != HN_OK) {
            hn_error_locate(error, t, HN_NOWHERE);
            return HN_BAD_VALUE;
        }
        if (range.low >= 0)
            return HN_FAIL_AT(error, t, HN_NOWHERE, "every asset becomes worthless");
        return HN_FAIL_AT(error, t, hn_kernel->find(row, assets, range.low),
                          "the price relative is %g, but cannot be negative: add 1 to a return",
                          range.low);
    }
    return HN_OK;
}

hn_status hn_portfolio_relatives(const double *prices, size_t rows, size_t assets,
                                 double *relatives, hn_error *error) {
    for (size_t i = 0; i < rows * assets; i++) {
        if (prices[i] >= 1 / HN_MAX_COST && prices[i] <= HN_MAX_COST) continue;
        return HN_FAIL_AT(error, i / assets, i % assets, "the price is %g, but must be %s",
                          isnan(prices[i]) ? NAN : prices[i],
                          prices[i] <= 0 ? "above 0" : "from 1e-100 to 1e+100");
    }
    for (size_t i = 0; i + assets < rows * assets; i++) {
        relatives[i] = prices[i + assets] / prices[i];
    }
    return HN_OK;
}

/* A column on the scale (x - 1) / (x + 1), which is half the logarithm near 1, and is bounded. */
typedef struct {
    double distance, step; /* mean squares: from 1, and from the row before */
    size_t moves;
    hn_range range;
} column;

static column describe(const double *entries, size_t rounds, size_t stride) {
    column c = {.range = {entries[0], entries[0]}};
    double last = 0;
    for (size_t t = 0; t < rounds; t++) {
        double x = entries[t * stride], level = (x - 1) / (x + 1), step = t ? level - last : 0;
        c.distance += level * level;
        c.step += step * step;
        c.moves += step != 0;
        if (x < c.range.low) c.range.low = x;
        if (x > c.range.high) c.range.high = x;
        last = level;
    }
    c.distance /= (double)rounds;
    c.step /= fmax((double)rounds - 1, 1);
    return c;
}

static bool always_far(column c) {
    return c.range.low > 4 || (c.range.low > 0 && c.range.high < 0.25);
}

/* Cash earns a steady rate, so its relatives persist as prices do. A zero is a lost bet. */
static bool is_evidence(column c, size_t rounds) {
    bool moving = c.moves >= ENOUGH_MOVES || (c.moves > 0 && 2 * c.moves >= rounds - 1);
    bool cash = c.step < 5e-5 * 5e-5 && c.distance < 5e-3 * 5e-3;
    return moving && !cash && c.range.low > 0;
}

/* Step over distance is von Neumann's ratio, taken about 1: near 2 for independent relatives, and
 * near 4 / rounds or less for prices. Relatives fall below this limit with about that `chance`. */
static double least_ratio(size_t rounds, double chance) {
    return fmin(2 * pow(chance, 2 / fmax((double)rounds - 1, 1)), 0.5);
}

static hn_status refuse(size_t asset, hn_error *error) {
    hn_error_set(error, HN_BAD_OPTION,
                 "these look like prices, not price relatives, which scatter about 1");
    hn_error_locate(error, HN_NOWHERE, asset);
    return HN_BAD_OPTION;
}

hn_status hn_portfolio_check(const double *relatives, size_t rounds, size_t assets,
                             hn_error *error) {
    if (rounds == 0 || assets == 0) return HN_OK;
    HN_TRY(hn_check_relatives(relatives, rounds, assets, error));
    if (rounds > ROWS_JUDGED) rounds = ROWS_JUDGED;
    double distance = 0, step = 0, worst = 0;
    size_t far = 0, witnesses = 0, suspect = 0;
    bool rebased = true;
    for (size_t i = 0; i < assets; i++) {
        column c = describe(relatives + i, rounds, assets);
        far += always_far(c);
        if (always_far(c) && (rounds >= 4 || far == assets)) return refuse(i, error);
        if (!is_evidence(c, rounds)) continue;
        witnesses++;
        rebased &= relatives[i] == 1;
        distance += c.distance;
        step += c.step;
        if (c.distance - c.step > worst) {
            worst = c.distance - c.step;
            suspect = i;
        }
    }
    /* Prices are the likelier story when all start at 1, or stay a fifth away from it. */
    bool likely = rebased || distance > 0.01 * (double)witnesses;
    double limit = least_ratio(rounds, likely ? 1e-2 : 1e-4);
    return step < limit * distance ? refuse(suspect, error) : HN_OK;
}
