/* The two ways to know a dual pair of Theorem 5. Both are at eta = 1, and take checked input. */
#ifndef HN_SMOOTHING_DUAL_PAIR_H
#define HN_SMOOTHING_DUAL_PAIR_H

#include "smoothing/noise.h"

#include <hannan/duality.h>

double hn_standard_dual(hn_law law, hn_dual_function function, double x);

hn_status hn_own_dual(const hn_dual_pair *pair, hn_dual_function function, double x, double *y,
                      hn_error *error);

/* Tries the caller's function at a few places, to see that it is of the kind it should be. */
hn_status hn_check_own_dual(const hn_dual_pair *pair, hn_error *error);

#endif
