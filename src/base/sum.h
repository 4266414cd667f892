/* A running sum that keeps what rounding drops (Knuth's two-sum). */
#ifndef HN_BASE_SUM_H
#define HN_BASE_SUM_H

typedef struct {
    double rounded, dropped;
} hn_sum;

static inline void hn_sum_add(hn_sum *sum, double term) {
    double next = sum->rounded + term, taken = next - sum->rounded;
    sum->dropped += (sum->rounded - (next - taken)) + (term - taken);
    sum->rounded = next;
}

static inline double hn_sum_value(hn_sum sum) { return sum.rounded + sum.dropped; }

#endif
