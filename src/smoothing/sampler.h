/* One thread's share of sampling: it draws blocks of noise, finds each draw's perturbed leader, and
 * tallies what the estimators need. */
#ifndef HN_SMOOTHING_SAMPLER_H
#define HN_SMOOTHING_SAMPLER_H

#include "smoothing/noise.h"

/* A small set's noise is made for this many blocks at once, which wastes none of the generator's
 * lanes. */
enum { HN_SPAN = 8 };

/* Sums over draws for one coordinate. w is the leader's coordinate, and s the draw's slope along
 * the vector, so that equation 8 is the covariance of w and s. */
typedef struct {
    double w, ww, unplayed, ws, wss, wwss;
} hn_coordinate_tally;

typedef struct {
    double count, value, deviations; /* the mean value, and the squared deviations from it */
    double s, ss;
    hn_coordinate_tally *coordinates;
} hn_tally;

typedef struct {
    const hn_set *set;
    hn_law law;
    float *noise; /* the present block's, within `span` */
    float *span;
    void *work;
    double *scores, *point; /* dense, for a set that takes one draw at a time */
    hn_vertex leaders[HN_BLOCK], moved[HN_BLOCK];
} hn_sampler;

void hn_sampler_visit(hn_sampler *sampler, hn_visitor *v);

/* Fills in `noise`, and `leaders` for the first `lanes` draws of that block of the job. Take the
 * blocks in order, from a multiple of HN_SPAN. */
hn_status hn_sampler_draw(hn_sampler *sampler, const hn_job *job, uint64_t seed, uint64_t block,
                          size_t lanes, hn_error *error);

/* Its two halves, for a caller that changes the noise in between. */
void hn_sampler_noise(hn_sampler *sampler, const hn_job *job, uint64_t seed, uint64_t block,
                      size_t lanes);
hn_status hn_sampler_lead(hn_sampler *sampler, const hn_job *job, size_t lanes, hn_error *error);

/* Of a mean, given the terms' summed squared deviations from it. */
static inline double hn_standard_error(double deviations, double count) {
    return count > 1 ? sqrt(fmax(deviations, 0) / (count * (count - 1))) : NAN;
}

/* Tallies `count` draws from `first`, which starts a span, over what was there. */
hn_status hn_sampler_tally(hn_sampler *sampler, const hn_job *job, uint64_t seed, uint64_t first,
                           uint64_t count, hn_tally *tally, hn_error *error);

#endif
