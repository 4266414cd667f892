/* A covariance as its Cholesky factor: u = L z has that covariance if z is standard. */
#ifndef HN_SMOOTHING_COVARIANCE_H
#define HN_SMOOTHING_COVARIANCE_H

#include <hannan/estimator.h>

/* The covariance is scale^2 L L'. With its scale apart, L z fits in single precision. */
typedef struct {
    size_t dim;
    double scale;
    double *diagonal;
    double *below; /* dim x dim, of which the part below the diagonal is L's; NULL if that is 0 */
} hn_covariance;

/* After a failure, it must still be released. */
hn_status hn_covariance_start(hn_covariance *c, size_t dim, const hn_estimator_options *options,
                              hn_error *error);
void hn_covariance_release(hn_covariance *c);

/* In place: x = L x, x = L^-1 x, and x = L'^-1 x. */
void hn_covariance_color(const hn_covariance *c, double *x);
void hn_covariance_whiten(const hn_covariance *c, double *x);
void hn_covariance_weigh(const hn_covariance *c, double *x);

#endif
