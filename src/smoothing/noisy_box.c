/* Any noise law on a box, whose coordinates separate into Theorem 5's intervals. */
#include "smoothing/noise.h"

static bool fits(const hn_set *set, const char *method) {
    return set->type == &hn_box_type && hn_law_named(method) != HN_LAW_COUNT;
}

static hn_status start(hn_smoothing *smoothing, hn_error *error) {
    hn_law law = hn_law_named(smoothing->options.method);
    smoothing->constants = hn_noise_constants(law, smoothing->set, smoothing->unit);
    return HN_OK;
}

static hn_status evaluate(hn_smoothing *smoothing, const hn_job *job, hn_error *error) {
    const hn_box *box = (const hn_box *)smoothing->set;
    const hn_noise *noise = &hn_noises[hn_law_named(smoothing->options.method)];
    double value = smoothing->constants.bias * job->eta;
    for (size_t i = 0; i < box->base.dim; i++) {
        double lower = box->lower[i], upper = box->upper[i], width = upper - lower;
        double score = job->scores[i];
        hn_ramp ramp = noise->ramp(fmin(fmax(score / job->eta, -1e3), 1e3));
        value += score * (score > 0 ? upper : lower) + width * job->eta * ramp.excess;
        if (job->gradient) job->gradient[i] = fmin(lower + width * ramp.play, upper);
        if (job->hvp) job->hvp[i] = width * ramp.curvature / job->eta * job->vector[i];
    }
    if (job->value) *job->value = value;
    return HN_OK;
}

const hn_smoothing_type hn_noisy_box_type = {fits, start, evaluate};
