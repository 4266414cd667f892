/* Bisection over the doubles themselves, which ends in 64 steps at any scale. */
#ifndef HN_BASE_HALFWAY_H
#define HN_BASE_HALFWAY_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* The doubles between 0 and x, negated if x is negative. */
static inline int64_t hn_rank_of_double(double x) {
    double size = fabs(x);
    int64_t rank;
    memcpy(&rank, &size, sizeof rank);
    return x < 0 ? -rank : rank;
}

/* The median of the doubles from `low` to `high`. It is `low` once they are neighbours. */
static inline double hn_halfway(double low, double high) {
    int64_t first = hn_rank_of_double(low);
    int64_t rank = first + (int64_t)(((uint64_t)hn_rank_of_double(high) - (uint64_t)first) / 2);
    int64_t bits = rank < 0 ? -rank : rank;
    double size;
    memcpy(&size, &bits, sizeof size);
    return rank < 0 ? -size : size;
}

#endif
