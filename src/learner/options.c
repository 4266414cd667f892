/* The learner's options, and the registry of methods. */
#include "base/field.h"
#include "learner/learner.h"
#include "smoothing/smoothing.h"

/* Every other name, "auto" and "leader" included, is gradient-based prediction. */
static const hn_method *const methods[] = {&hn_descent_method, &hn_optimistic_method,
                                           &hn_newton_method};

static const char *method_name(size_t index) {
    if (index == 0) return "auto";
    size_t smoothings = 0;
    while (hn_smoothing_method(smoothings)) smoothings++;
    if (index <= smoothings) return hn_smoothing_method(index - 1);
    if (index == smoothings + 1) return "leader";
    index -= smoothings + 2;
    return index < HN_LENGTH(methods) ? methods[index]->name : NULL;
}

HN_CHOICES(rule_name, "gap", "root", "paper", "fixed")
HN_CHOICES(loss_name, "linear", "convex", "log-wealth")
HN_CHOICES(play_name, "mean", "sample")

#define OPTION(...) HN_FIELD(hn_learner_options, __VA_ARGS__)

const hn_field *hn_learner_option_fields(void) {
    static const hn_field fields[] = {
        OPTION(method, HN_TEXT, "how to decide (default: auto, Gaussian smoothing)",
               .choice = method_name),
        OPTION(rule, HN_TEXT, "how the smoothing grows (default: gap, which needs no tuning)",
               .choice = rule_name),
        OPTION(eta, HN_REAL, "a fixed amount of smoothing; larger is smoother", .low = HN_POSITIVE,
               .high = 1e200),
        OPTION(step, HN_REAL, "a fixed step size, for descent, optimistic and newton",
               .low = HN_POSITIVE, .high = 1e200),
        OPTION(range, HN_REAL, "for the root rule: the size of the largest cost, if known",
               .high = HN_MAX_COST),
        OPTION(discount, HN_REAL, "the share of the past kept each round (default: 1)", .low = 1e-6,
               .high = 1),
        OPTION(loss, HN_TEXT, "what a row holds: costs, a loss's gradient, or price relatives",
               .choice = loss_name),
        OPTION(play, HN_TEXT, "charge the mean decision (the default), or one random choice",
               .choice = play_name),
        OPTION(maximize, HN_FLAG, "the numbers are rewards, not costs"),
        OPTION(explain, HN_FLAG, "split the regret into its three causes"),
        OPTION(samples, HN_COUNT, "draws of noise a round (default: exact if possible, else 64)",
               .low = 1, .high = HN_MAX_SAMPLES),
        OPTION(seed, HN_COUNT, "the seed of all random choices"),
        HN_THREADS_FIELD(hn_learner_options),
        {0},
    };
    return fields;
}

hn_status hn_learner_resolve(hn_learner *learner, hn_error *error) {
    hn_learner_options *o = &learner->options;
    HN_TRY(hn_fields_check(hn_learner_option_fields(), o, error));
    if (!o->method) o->method = method_name(0);
    if (o->regularizer && !hn_is(o->method, method_name(0))) {
        return HN_FAIL(error, HN_BAD_OPTION, "a regularizer of your own takes the place of %s",
                       o->method);
    }
    if (!o->loss) o->loss = loss_name(HN_LINEAR);
    if (!o->play) o->play = play_name(0);
    if (o->discount == 0) o->discount = 1;
    while (!hn_is(o->loss, loss_name(learner->loss))) learner->loss++;
    learner->charges_samples = hn_is(o->play, "sample");
    if (learner->loss == HN_LOG_WEALTH && learner->set->type != &hn_simplex_type) {
        return HN_FAIL(error, HN_BAD_OPTION, "log-wealth needs the simplex, not this %s set",
                       learner->set->type->name);
    }
    learner->method = &hn_smoothed_method;
    for (size_t i = 0; i < HN_LENGTH(methods); i++) {
        if (hn_is(o->method, methods[i]->name)) learner->method = methods[i];
    }
    return HN_OK;
}

hn_status hn_check_descent_options(const hn_learner *learner, hn_error *error) {
    static const char *const of_smoothing[] = {"rule", "eta", "range", "explain", "samples"};
    const hn_learner_options *o = &learner->options;
    const char *stray = o->discount != 1 ? "discount" : NULL;
    for (size_t i = 0; i < HN_LENGTH(of_smoothing); i++) {
        const hn_field *field = hn_field_find(hn_learner_option_fields(), of_smoothing[i]);
        if (hn_field_given(field, o)) stray = field->name;
    }
    if (stray) {
        return HN_FAIL(error, HN_BAD_OPTION, "%s is for the smoothing methods, not for %s", stray,
                       o->method);
    }
    if (learner->set->type->project) return HN_OK;
    return HN_FAIL(error, HN_BAD_OPTION,
                   "%s needs a projection, which this %s set lacks: use auto, a noise or leader",
                   o->method, learner->set->type->name);
}
