/* The six standard noise laws. */
#ifndef HN_SMOOTHING_NOISE_H
#define HN_SMOOTHING_NOISE_H

#include "smoothing/smoothing.h"

#define HN_EULER 0.5772156649015329

/* Theorem 5: the law's smoothing of max(0, z), that is, of the interval [0, 1]. */
typedef struct {
    double excess;    /* E max(0, z + u) - max(0, z) */
    double play;      /* P(z + u > 0) */
    double curvature; /* the density at -z */
} hn_ramp;

typedef struct {
    const char *name;
    double mean, variance, peak_density;
    double fisher;     /* an upper bound on the root of the Fisher information; 0 if it jumps */
    float first, last; /* where the density jumps from 0 to 1, and back, if it does; else NaN */
    hn_ramp (*ramp)(double z);
} hn_noise;

extern const hn_noise hn_noises[HN_LAW_COUNT];

/* The law of that name, or HN_LAW_COUNT. */
hn_law hn_law_named(const char *name);

/* The constants of smoothing a set with that noise. `zeros` has the set's dimension. */
hn_constants hn_noise_constants(hn_law law, const hn_set *set, const double *zeros);

#endif
