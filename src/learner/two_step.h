/* The two projected steps of optimistic descent (Chiang, Lee and Lu 2013, Algorithm 1). The
 * `optimistic` learner feeds it gradients, and the `meta` tuner feeds it estimates. */
#ifndef HN_LEARNER_TWO_STEP_H
#define HN_LEARNER_TWO_STEP_H

#include "base/state.h"

typedef struct {
    size_t dim;
    hn_status (*project)(void *context, const double *point, double *nearest, hn_error *error);
    void *context;
    double *anchor; /* the paper's x_t */
    double *play;   /* its xhat_t */
    double *moved, *next_anchor, *next_play;
} hn_two_step;

/* Set the first three fields, visit, and put the starting point in `anchor` and `play`. */
void hn_two_step_visit(hn_two_step *s, hn_visitor *v);

/* anchor = P(anchor - step * gradient), then play = P(anchor - next_step * hint). With a NULL
 * gradient the anchor stays. A failure changes nothing. */
hn_status hn_two_step_advance(hn_two_step *s, const double *gradient, double step,
                              const double *hint, double next_step, hn_error *error);

#endif
