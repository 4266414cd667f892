/* Series of combiners. */
#include "series/series.h"

#include <math.h>
#include <strings.h>

static hn_status create(const hn_series *s, const char *key, void **model, hn_error *error) {
    const hn_combiner *blank = s->blank.model;
    return hn_combiner_new((hn_combiner **)model, hn_series_width(s), hn_combiner_get_prior(blank),
                           hn_combiner_get_options(blank), error);
}

static hn_status load_earlier(const hn_series *s, hn_member *member, hn_error *error) {
    hn_bytes saved = member->saved;
    HN_TRY(hn_combiner_load((hn_combiner **)&member->model, saved.data, saved.size, error));
    if (hn_combiner_forecasters(member->model) == hn_series_width(s) - s->joined) return HN_OK;
    return HN_FAIL(error, HN_BAD_STATE, "the state is damaged: its forecasters are not its names");
}

static hn_status load(const hn_series *s, hn_member *member, hn_error *error) {
    HN_TRY(load_earlier(s, member, error));
    const double *prior = hn_combiner_get_prior(s->blank.model) + hn_series_width(s) - s->joined;
    return s->joined ? hn_combiner_add(member->model, s->joined, prior, error) : HN_OK;
}

static hn_status save(const void *model, hn_bytes *saved, hn_error *error) {
    return hn_combiner_save(model, saved, error);
}

static void release(void *model) { hn_combiner_free(model); }

static hn_status go_ahead(hn_member *member, hn_error *error) {
    hn_bytes saved;
    HN_TRY(hn_combiner_save(member->model, &saved, error));
    hn_status status =
        hn_combiner_load((hn_combiner **)&member->ahead, saved.data, saved.size, error);
    hn_bytes_free(&saved);
    return status;
}

/* Pending rows go to a copy, which takes over if an outcome proves that they were only a gap. */
static hn_status play(const hn_series *s, hn_member *member, hn_turn *turn, hn_error *error) {
    if (turn->pending && !member->ahead) HN_TRY(go_ahead(member, error));
    if (!turn->pending && member->ahead) {
        hn_combiner_free(member->model);
        member->model = member->ahead;
        member->ahead = NULL;
    }
    HN_TRY(hn_combiner_update(turn->pending ? member->ahead : member->model, turn->values,
                              turn->outcome, &turn->forecast, turn->decision, error));
    return hn_member_keep(member, turn->values, hn_series_width(s), turn->outcome, error);
}

/* A forecaster whose column has gone sleeps, however lately it took part. */
static void next(const hn_series *s, void *model, double *weights, bool *awake) {
    hn_combiner_next_weights(model, NULL, weights);
    bool gone = false, any = false;
    for (size_t i = 0; i < hn_series_width(s); i++) {
        awake[i] = s->column_of[i] != HN_NOWHERE && weights[i] > 0;
        gone |= s->column_of[i] == HN_NOWHERE && weights[i] > 0;
        any |= awake[i];
    }
    for (size_t i = 0; !any && i < hn_series_width(s); i++)
        awake[i] = s->column_of[i] != HN_NOWHERE;
    if (gone) hn_combiner_next_weights(model, awake, weights);
}

const hn_model_type hn_combiner_model = {"combine", create, load, save, release, play, next};

static double given_prior(const hn_series *s, const double *prior, size_t name) {
    return prior && s->column_of[name] != HN_NOWHERE ? prior[s->column_of[name]] : NAN;
}

static hn_status resume_blank(hn_series *s, const double *prior, const hn_combiner_options *options,
                              hn_error *error) {
    HN_TRY(load_earlier(s, &s->blank, error));
    if (options) {
        HN_TRY(hn_fields_agree(hn_combiner_option_fields(), options,
                               hn_combiner_get_options(s->blank.model), error));
    }
    const double *stored = hn_combiner_get_prior(s->blank.model);
    for (size_t i = 0; i < hn_series_width(s) - s->joined; i++) {
        double given = given_prior(s, prior, i);
        if (isnan(given) || given == stored[i]) continue;
        return HN_FAIL(error, HN_BAD_OPTION,
                       "the prior of %.80s is %.15g, but the state was made with %.15g",
                       hn_index_texts(&s->names)[i], given, stored[i]);
    }
    return HN_OK;
}

/* Makes the blank combiner, or widens a loaded one, with the names from `first` on. */
static hn_status seat_newcomers(hn_series *s, size_t first, const double *prior,
                                const hn_combiner_options *options, hn_error *error) {
    size_t count = hn_series_width(s) - first;
    if (!count) return HN_OK;
    double *own = malloc(count * sizeof *own);
    if (!own) return HN_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        double given = given_prior(s, prior, first + i);
        own[i] = isnan(given) ? 1 : given;
    }
    hn_status status =
        first ? hn_combiner_add(s->blank.model, count, own, error)
              : hn_combiner_new((hn_combiner **)&s->blank.model, count, own, options, error);
    free(own);
    if (status == HN_BAD_VALUE && error && error->column < hn_series_width(s)) {
        return HN_FAIL(error, HN_BAD_OPTION, "%.80s: %s", hn_index_texts(&s->names)[error->column],
                       error->message + error->cause);
    }
    return status;
}

hn_status hn_series_start_combiners(hn_series *s, hn_names columns, const char *target,
                                    const double *prior, const hn_combiner_options *options,
                                    hn_error *error) {
    HN_TRY(hn_series_begin(s, &hn_combiner_model, target, error));
    if (target && *s->subject && strcasecmp(target, s->subject) != 0) {
        return HN_FAIL(error, HN_BAD_OPTION, "target is %.80s, but the state was made with %.80s",
                       target, s->subject);
    }
    size_t known = hn_series_width(s);
    HN_TRY(hn_series_match(s, columns, true, error));
    if (s->resumed) HN_TRY(resume_blank(s, prior, options, error));
    HN_TRY(seat_newcomers(s, known, prior, options, error));
    return hn_series_load_models(s, error);
}

const hn_combiner_options *hn_series_combiner_options(const hn_series *s) {
    bool started = s->type == &hn_combiner_model && s->blank.model;
    return started ? hn_combiner_get_options(s->blank.model) : NULL;
}

hn_status hn_series_summarize(const hn_series *s, size_t index, hn_combiner_summary *summary,
                              hn_forecaster_summary *forecasters, hn_error *error) {
    hn_span span;
    HN_TRY(hn_series_span(s, &hn_combiner_model, index, &span, error));
    const hn_combiner **all = calloc(span.count, sizeof(const hn_combiner *));
    for (size_t m = 0; all && m < span.count; m++) all[m] = span.members[m]->model;
    free(span.members);
    if (!all) return HN_OUT_OF_MEMORY(error);
    *summary = hn_combiners_summarize(all, span.count);
    for (size_t i = 0; forecasters && i < hn_series_width(s); i++) {
        forecasters[i] = hn_combiners_forecaster(all, span.count, i);
    }
    free(all);
    return HN_OK;
}

/* Adds each series' best mix to the weights and loss, in proportion to its rounds. */
static hn_status pool_mixes(const hn_series *s, hn_span span, double *own, double *weights,
                            double *loss, hn_error *error) {
    size_t n = hn_series_width(s);
    double rounds = 0;
    memset(weights, 0, n * sizeof *weights);
    *loss = 0;
    for (size_t m = 0; m < span.count; m++) {
        const hn_member *member = span.members[m];
        double own_loss = NAN, own_rounds = (double)hn_combiner_summarize(member->model).rounds;
        if (own_rounds == 0) continue;
        if (!member->keeps_rows) {
            rounds = 0;
            break;
        }
        HN_TRY(hn_best_mix(member->rows.items, member->outcomes.items, member->outcomes.count, n,
                           hn_combiner_get_options(member->model), own, &own_loss, error));
        double share = own_rounds / (rounds += own_rounds);
        *loss += share * (own_loss - *loss);
        for (size_t i = 0; i < n; i++) weights[i] += share * (own[i] - weights[i]);
    }
    if (rounds == 0) *loss = NAN;
    for (size_t i = 0; rounds == 0 && i < n; i++) weights[i] = NAN;
    return HN_OK;
}

hn_status hn_series_best_mix(hn_series *s, size_t index, double *weights, double *loss,
                             hn_error *error) {
    hn_span span;
    HN_TRY(hn_series_span(s, &hn_combiner_model, index, &span, error));
    double *own = calloc(hn_series_width(s), sizeof *own);
    hn_status status =
        own ? pool_mixes(s, span, own, weights, loss, error) : HN_OUT_OF_MEMORY(error);
    free(span.members);
    free(own);
    return status;
}
