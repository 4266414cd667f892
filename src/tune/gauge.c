#include "tune/gauge.h"

#include "tune/space.h"

#include <string.h>

/* A gap counts for at most this many medians, and a change of level for this many spreads. */
#define OUTLIER 4.0
/* A cost this many spreads above the level is out of the ordinary. */
#define ALARM 8.0
/* A repeat's nudge, if the cost seems smooth and exact. */
#define SMOOTH_NUDGE 0.1
#define LEVEL_MEMORY 20.0
/* This many unusual gaps in a row mean that the noise has changed, and the rest are forgotten. */
#define NEW_NOISE 4

/* The smallest difference may be the step to which costs are rounded, but only a tie shows it. */
static double rounding_step(const hn_gauge *gauge) { return gauge->ties > 0 ? gauge->quantum : 0; }

static double upper_median(const double *x, size_t count) {
    double sorted[HN_GAUGE_WINDOW] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place > 0 && sorted[place - 1] > x[i]; place--) sorted[place] = sorted[place - 1];
        sorted[place] = x[i];
    }
    return sorted[count / 2];
}

static size_t kept(double repeats) { return (size_t)fmin(fmax(repeats, 1), HN_GAUGE_WINDOW); }

static void measure_noise(hn_gauge *gauge, double gap) {
    memmove(gauge->gaps + 1, gauge->gaps, sizeof gauge->gaps - sizeof gap);
    gauge->gaps[0] = gap;
    double median = upper_median(gauge->gaps, kept(++gauge->repeats));
    double usual = fmax(median, rounding_step(gauge));
    bool high = gap > OUTLIER * usual, low = gap < median / OUTLIER && gap > 0;
    gauge->streak = high ? fmax(gauge->streak, 0) + 1 : low ? fmin(gauge->streak, 0) - 1 : 0;
    if (fabs(gauge->streak) >= NEW_NOISE) {
        gauge->repeats = NEW_NOISE;
        gauge->streak = 0;
        usual = fmax(upper_median(gauge->gaps, NEW_NOISE), rounding_step(gauge));
    }
    size_t count = kept(gauge->repeats);
    double most = OUTLIER * usual, sum = 0;
    for (size_t i = 0; i < count; i++) sum += fmin(gauge->gaps[i], most);
    gauge->noise = sum / (double)count / M_2_SQRTPI; /* the mean gap of two standard normals */
}

/* The gap of a repeat, or 0 if the cost is repeatable and a slope explains it. The nudge then
 * grows, to find any roughness, and further after a tie, since the system may have rounded it away.
 */
static double beyond_nudge(hn_gauge *gauge, double gap) {
    if (gauge->repeats == 0) gauge->repeatable = gap == 0;
    bool smooth = gauge->repeatable != 0 && gap <= fmin(gauge->nudge, SMOOTH_NUDGE) * gauge->signal;
    double least = smooth ? SMOOTH_NUDGE : 1e-3;
    gauge->nudge = hn_clamp(gauge->nudge * (gap == 0 ? 4 : 0.85), least, 0.4);
    return smooth ? 0 : gap;
}

static double watch_level(hn_gauge *gauge, double cost) {
    double rise = cost - gauge->level, earlier = gauge->rise;
    double usual = fmax(gauge->level_spread, fmax(gauge->noise, rounding_step(gauge) / 3));
    gauge->rise = 0;
    if (++gauge->rounds > 9 && rise > ALARM * usual) {
        if (earlier == 0) {
            gauge->rise = rise;
            return 0;
        }
        rise = fmin(rise, earlier);
        gauge->level += rise;
        gauge->level_spread = fmax(gauge->level_spread, rise / ALARM);
        return rise;
    }
    double rate = 1 / fmin(gauge->rounds, LEVEL_MEMORY), spread = gauge->level_spread;
    gauge->level += rate * rise;
    if (gauge->rounds > 1) {
        double change = spread > 0 ? fmin(fabs(rise), OUTLIER * spread) : fabs(rise);
        gauge->level_spread += rate * (change - spread);
    }
    return 0;
}

double hn_gauge_observe(hn_gauge *gauge, double cost_a, double cost_b, bool same_point) {
    double gap = fabs(cost_a - cost_b);
    if (gap > 0 && (gauge->quantum == 0 || gap < gauge->quantum)) gauge->quantum = gap;
    if (same_point) measure_noise(gauge, beyond_nudge(gauge, gap));
    if (!same_point && gap > 0) {
        gauge->signal =
            gauge->signal > 0 ? hn_clamp(gap, 0.9 * gauge->signal, 2 * gauge->signal) : gap;
    }
    if (!same_point && gap == 0) gauge->ties++;
    return watch_level(gauge, fmin(cost_a, cost_b));
}

double hn_gauge_variance(const hn_gauge *gauge) {
    double caution = 1 + 4 / fmax(gauge->repeats, 1);
    return caution * hn_square(gauge->noise) + hn_square(rounding_step(gauge)) / 12;
}
