/* The Euclidean regularizer on any set with a projection:
 * max of <w, scores> + eta (radius^2 - |w - centre|^2) / 2, at w = P(centre + scores / eta). */
#include "base/field.h"
#include "smoothing/smoothing.h"

static bool fits(const hn_set *set, const char *method) {
    return set->type->project && hn_is(method, "euclidean");
}

static hn_status start(hn_smoothing *smoothing, hn_error *error) {
    double radius = smoothing->set->radius;
    smoothing->constants = (hn_constants){.alpha = radius * radius / 2, .beta = 1};
    return HN_OK;
}

/* The projection's derivative by central differences, for a set that does not give it. */
static hn_status differentiate(hn_smoothing *smoothing, double *point, const double *vector,
                               double *out, hn_error *error) {
    const hn_set *set = smoothing->set;
    size_t n = set->dim;
    double *behind = smoothing->scratch[2], length = hn_norm(vector, n);
    /* Large enough to outlast rounding, but always small beside the set. */
    double size = fmin(fmax(1e-10 * hn_norm(point, n), 1e-6 * set->radius), 1e-3 * set->radius);
    double step = length > 0 && size > 0 ? size / length : 1;
    hn_kernel->blend(point, 1, point, step, vector, n);
    HN_TRY(set->type->project(set, point, out, smoothing->work, error));
    hn_kernel->blend(point, 1, point, -2 * step, vector, n);
    HN_TRY(set->type->project(set, point, behind, smoothing->work, error));
    hn_kernel->blend(out, 0.5 / step, out, -0.5 / step, behind, n);
    return HN_OK;
}

/* centre + scores / eta, kept from overflowing. So far out, only the direction matters to a round
 * set, and only the order of the far coordinates to a built-in polytope, whose near ones still
 * count: a score of -DBL_MAX is a common way to rule one item out. */
static void step_from_center(const hn_set *set, const double *scores, double eta, double *point) {
    const double far = 1e280;
    size_t n = set->dim;
    hn_range range = hn_kernel->range(scores, n);
    double size = fmax(range.high, -range.low);
    if (size / far <= eta || isinf(set->log_vertices)) {
        hn_kernel->blend(point, 1, set->center, 1 / fmax(eta, size / far), scores, n);
        return;
    }
    for (size_t i = 0; i < n; i++) {
        double over = fabs(scores[i]) / far;
        double step = over <= eta ? fabs(scores[i]) / eta : far * (1 + log(over) - log(eta));
        point[i] = set->center[i] + copysign(step, scores[i]);
    }
}

static hn_status evaluate(hn_smoothing *smoothing, const hn_job *job, hn_error *error) {
    const hn_set *set = smoothing->set;
    size_t n = set->dim;
    double *point = smoothing->scratch[0], *offset = smoothing->scratch[2];
    double *nearest = job->gradient ? job->gradient : smoothing->scratch[1];
    const double *scores = job->scores;
    if (!isnan(set->fixed_sum)) {
        hn_shift_scores(set, scores, job->top, point);
        scores = point;
    }
    step_from_center(set, scores, job->eta, point);
    HN_TRY(set->type->project(set, point, nearest, smoothing->work, error));
    if (job->value) {
        hn_kernel->blend(offset, 1, nearest, -1, set->center, n);
        double room = smoothing->constants.alpha - hn_kernel->dot(offset, offset, n) / 2;
        *job->value = hn_score_of(nearest, job->scores, n) + job->eta * room;
    }
    if (!job->hvp) return HN_OK;
    if (set->type->project_slope) {
        set->type->project_slope(set, point, nearest, job->vector, job->hvp, smoothing->work);
    } else {
        HN_TRY(differentiate(smoothing, point, job->vector, job->hvp, error));
    }
    hn_kernel->blend(job->hvp, 1 / job->eta, job->hvp, 0, job->vector, n);
    return HN_OK;
}

const hn_smoothing_type hn_euclidean_type = {fits, start, evaluate};
