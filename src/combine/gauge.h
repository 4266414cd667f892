/* A gauge follows the size of the rounds, and keeps any one of them from swamping the rest.
 *
 * A round counts for at most `leap` times the largest before it (after Cutkosky 2019). Each round
 * that is cut raises the limit by that factor, so the cuts cost little on any bounded sequence. */
#ifndef HN_COMBINE_GAUGE_H
#define HN_COMBINE_GAUGE_H

typedef struct {
    double rounds, peak;
    double recent, recent_rounds; /* discounted sums */
} hn_gauge;

typedef struct {
    double share; /* what this round should count for, at most 1 */
    double keep;  /* the same for everything before it */
    double level; /* the mean size of about the last ten rounds, this one among them */
} hn_reading;

/* `size` is positive. */
static inline hn_reading hn_gauge_read(hn_gauge *gauge, double size, double leap) {
    hn_reading reading = {.share = 1, .keep = 1};
    /* Nothing came before the first round, so the second is its judge. */
    if (gauge->rounds == 1 && gauge->peak > leap * size) {
        reading.keep = leap * size / gauge->peak;
        gauge->recent = gauge->peak = leap * size;
    } else if (gauge->rounds > 0 && size > leap * gauge->peak) {
        reading.share = leap * gauge->peak / size;
        size = leap * gauge->peak;
    }
    gauge->rounds++;
    gauge->peak = size > gauge->peak ? size : gauge->peak;
    gauge->recent = 0.9 * gauge->recent + size;
    gauge->recent_rounds = 0.9 * gauge->recent_rounds + 1;
    reading.level = gauge->recent / gauge->recent_rounds;
    return reading;
}

/* Rounds whose loss is below this teach nothing, and dividing by it cannot overflow. */
#define HN_LEAST_LOSS 1e-150

#endif
