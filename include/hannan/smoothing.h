/* Smoothings of Phi(scores) = max over the set of <point, scores> (Abernethy et al. 2014). The
 * gradient of a smoothing is a decision. One thread may use a smoothing at a time. */
#ifndef HANNAN_SMOOTHING_H
#define HANNAN_SMOOTHING_H

#include <hannan/field.h>
#include <hannan/regularizer.h>
#include <hannan/set.h>

#define HN_MAX_SAMPLES 1000000000
#define HN_MAX_HESSIAN_DIM 30000

typedef struct hn_smoothing hn_smoothing;

typedef struct {
    /* Noise: "gaussian" (the default), "gumbel", "logistic", "laplace", "uniform", "exponential".
     * Regularizers: "entropy", "euclidean", "tsallis". */
    const char *method;
    double eta;       /* the amount of smoothing; default 1 */
    uint64_t samples; /* default: exact where there is a closed form, and otherwise 1000 */
    uint64_t seed;
    uint64_t threads; /* for sampling; default: every core, when the work is worth it */
    const hn_regularizer *regularizer; /* the caller's own, in place of a method */
} hn_smoothing_options;

HN_API const hn_field *hn_smoothing_option_fields(void);

/* What to evaluate. Each output that is not NULL is written, one row after another, and must not
 * overlap another array. */
typedef struct {
    const double *scores; /* rows x dim */
    const double *vector; /* rows x dim; needed for hvp */
    size_t rows;          /* default 1 */
    uint64_t key;         /* the same key gives the same noise; each row has its own */
    double *value;        /* rows */
    double *gradient;     /* rows x dim */
    double *hvp;          /* rows x dim: the Hessian times `vector` */
    double *hessian;      /* rows x dim x dim */
    /* Standard errors, each beside its output above: 0 when exact, NaN from one sample. */
    double *value_error, *gradient_error, *hvp_error;
    double *hessian_error; /* costs an hvp for each coordinate */
} hn_query;

/* Definition 3: the smoothing lies within alpha * eta of Phi, and is (beta / eta)-strongly smooth.
 * A constant that is not known is NaN. */
typedef struct {
    double alpha, beta;
    const char *norm; /* of the scores: "half-range" or "euclidean" */
    uint64_t samples; /* 0 when the smoothing is computed exactly */
} hn_smoothness;

HN_API const hn_field *hn_smoothness_fields(void);

/* NULL options select every default. */
HN_API hn_status hn_smoothing_new(hn_smoothing **smoothing, const hn_set *set,
                                  const hn_smoothing_options *options, hn_error *error);
HN_API void hn_smoothing_free(hn_smoothing *smoothing);

HN_API hn_status hn_smoothing_evaluate(hn_smoothing *smoothing, const hn_query *query,
                                       hn_error *error);

HN_API size_t hn_smoothing_dim(const hn_smoothing *smoothing);
HN_API hn_smoothness hn_smoothing_smoothness(const hn_smoothing *smoothing);

/* Corollary 4, for costs whose squared norms sum to `squares`: the best fixed eta, and the bound on
 * regret at any fixed eta. */
HN_API double hn_smoothing_best_eta(const hn_smoothing *smoothing, double squares);
HN_API double hn_smoothing_bound(const hn_smoothing *smoothing, double eta, double squares);

#endif
