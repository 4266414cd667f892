/* Series of learners. */
#include "base/field.h"
#include "base/hash.h"
#include "series/series.h"
#include "set/set.h"

#include <hannan/portfolio.h>

#include <strings.h>

enum { PROBE_ROWS = 256 };

/* Keyed series share the threads among them. A lone series has them all for its sampling. */
static uint64_t threads_for(const hn_series *s, const char *key) {
    return *key ? 1 : s->options.threads;
}

static hn_status create(const hn_series *s, const char *key, void **model, hn_error *error) {
    hn_learner_options options = *hn_learner_get_options(s->blank.model);
    if (*key) options.seed = hn_hash(options.seed, key, strlen(key));
    options.threads = threads_for(s, key);
    return hn_learner_new((hn_learner **)model, s->set, &options, error);
}

static hn_status load(const hn_series *s, hn_member *member, hn_error *error) {
    hn_bytes saved = member->saved;
    uint64_t threads = threads_for(s, member->key);
    HN_TRY(hn_learner_load((hn_learner **)&member->model, s->set, saved.data, saved.size, error));
    return threads ? hn_learner_set_threads(member->model, threads, error) : HN_OK;
}

static hn_status save(const void *model, hn_bytes *saved, hn_error *error) {
    return hn_learner_save(model, saved, error);
}

static void release(void *model) { hn_learner_free(model); }

/* Turns the row of prices into relatives, unless it is the first. */
static hn_status divide_prices(hn_member *member, size_t n, hn_turn *turn, hn_error *error) {
    if (!member->prices) member->prices = malloc(n * sizeof(double));
    if (!member->prices) return HN_OUT_OF_MEMORY(error);
    if (!member->has_prices) turn->fate = HN_ROW_FIRST_PRICE;
    memcpy(turn->scratch, member->has_prices ? member->prices : turn->values, n * sizeof(double));
    memcpy(turn->scratch + n, turn->values, n * sizeof(double));
    HN_TRY(hn_portfolio_relatives(turn->scratch, 2, n, turn->scratch, error));
    memcpy(member->prices, turn->values, n * sizeof(double));
    member->has_prices = true;
    turn->values = turn->scratch;
    return HN_OK;
}

static hn_status play(const hn_series *s, hn_member *member, hn_turn *turn, hn_error *error) {
    size_t n = hn_series_width(s);
    const double *row = turn->values;
    hn_status status = s->of_prices ? divide_prices(member, n, turn, error) : HN_OK;
    if (status == HN_OK && turn->fate == HN_ROW_FIRST_PRICE) return HN_OK;
    if (status == HN_OK) {
        status = hn_learner_run(member->model, turn->values, 1, turn->decision, error);
    }
    if (status == HN_BAD_VALUE && error && error->column < n && isnan(row[error->column])) {
        size_t column = error->column;
        return HN_FAIL_AT(error, HN_NOWHERE, column,
                          "the value is missing, but a learner needs all");
    }
    HN_TRY(status);
    if (s->suspects_prices && member->probe.count < PROBE_ROWS * n) {
        HN_TRY(hn_list_add(&member->probe, row, n, sizeof *row, error));
    }
    return hn_member_keep(member, turn->values, n, 0, error);
}

/* Prices must not pass for relatives. */
hn_status hn_series_review(hn_series *s, const hn_rows *rows, hn_error *error) {
    for (size_t row = 0; s->suspects_prices && row < rows->count; row++) {
        hn_member *member = hn_member_at(s, rows->series[row]);
        if (member->probe.count == member->probed) continue;
        member->probed = member->probe.count;
        size_t n = hn_series_width(s);
        hn_status status = hn_portfolio_check(member->probe.items, member->probed / n, n, error);
        s->ready = status == HN_OK;
        HN_TRY(status);
    }
    return HN_OK;
}

static void next(const hn_series *s, void *model, double *decision, bool *scratch) {
    hn_learner_predict(model, decision);
}

const hn_model_type hn_learner_model = {"learn", create, load, save, release, play, next};

static hn_status name_coordinates(hn_series *s, const hn_named_set *set, hn_error *error) {
    hn_names names = set->coordinates;
    if (names.count != set->set->dim) {
        return HN_FAIL(error, HN_BAD_VALUE, "there are %zu names, but the set has %zu coordinates",
                       names.count, set->set->dim);
    }
    for (size_t i = 0; i < names.count; i++) {
        size_t found = hn_index_find(&s->names, names.names[i]);
        if (s->resumed ? found != i : found != HN_NOWHERE) {
            return HN_FAIL(error, HN_BAD_VALUE, "the set's \"%.80s\" is %s", names.names[i],
                           s->resumed ? "not where the state's set has it" : "there twice");
        }
        if (!s->resumed) HN_TRY(hn_index_add(&s->names, names.names[i], error));
    }
    return HN_OK;
}

static hn_status make_blank(hn_series *s, const hn_learner_options *options, hn_error *error) {
    if (!s->resumed) {
        s->of_prices = s->options.prices;
        return hn_learner_new((hn_learner **)&s->blank.model, s->set, options, error);
    }
    HN_TRY(load(s, &s->blank, error));
    if (s->of_prices ? s->options.relatives : s->options.prices) {
        return HN_FAIL(error, HN_BAD_OPTION, "%s is on, but the state was made %s prices",
                       s->of_prices ? "relatives" : "prices", s->of_prices ? "with" : "without");
    }
    if (!options) return HN_OK;
    return hn_fields_agree(hn_learner_option_fields(), options, hn_series_learner_options(s),
                           error);
}

hn_status hn_series_start_learners(hn_series *s, hn_names columns, const hn_named_set *set,
                                   const hn_learner_options *options, hn_error *error) {
    HN_TRY(hn_series_begin(s, &hn_learner_model, set->description, error));
    if (set->description && *s->subject && strcasecmp(set->description, s->subject) != 0) {
        return HN_FAIL(error, HN_BAD_OPTION, "set is %.200s, but the state was made with %.200s",
                       set->description, s->subject);
    }
    s->set = hn_set_keep(set->set);
    HN_TRY(name_coordinates(s, set, error));
    HN_TRY(hn_series_match(s, columns, false, error));
    HN_TRY(make_blank(s, options, error));
    bool wealth = hn_is(hn_series_learner_options(s)->loss, "log-wealth");
    if (!wealth && (s->options.prices || s->options.relatives)) {
        return HN_FAIL(error, HN_BAD_OPTION, "%s goes with the loss log-wealth",
                       s->options.prices ? "prices" : "relatives");
    }
    if (s->options.prices && s->options.relatives) {
        return HN_FAIL(error, HN_BAD_OPTION, "the rows cannot be both prices and relatives");
    }
    s->suspects_prices = wealth && !s->of_prices && !s->options.relatives;
    s->options.hindsight &= wealth; /* the ledger knows the rest without the rows */
    return hn_series_load_models(s, error);
}

const hn_learner_options *hn_series_learner_options(const hn_series *s) {
    bool started = s->type == &hn_learner_model && s->blank.model;
    return started ? hn_learner_get_options(s->blank.model) : NULL;
}

hn_status hn_series_sample(hn_series *s, size_t index, double *vertex, hn_error *error) {
    hn_span span;
    HN_TRY(hn_series_span(s, &hn_learner_model, index, &span, error));
    hn_learner *learner = span.members[0]->model;
    free(span.members);
    if (span.count > 1) return HN_FAIL(error, HN_BAD_VALUE, "pooled series have no one vertex");
    return hn_learner_sample(learner, vertex, error);
}

static hn_status own_ledger(const hn_series *s, hn_member *member, hn_ledger *ledger,
                            hn_error *error) {
    HN_TRY(hn_learner_ledger(member->model, ledger, error));
    if (!member->keeps_rows || !member->rows.count) return HN_OK;
    return hn_portfolio_settle(ledger, member->rows.items, hn_series_width(s), NULL, error);
}

static void pool(hn_ledger *all, const hn_ledger *own) {
    for (const hn_field *field = hn_ledger_fields(); field->name; field++) {
        if (field->type != HN_REAL) continue;
        *(double *)hn_field_in(field, all) += *(const double *)hn_field_in(field, own);
    }
    all->rounds += own->rounds;
    all->eta = all->wealth = all->best_fixed_wealth = NAN; /* these do not add up */
    if (!own->bound_kind) all->bound_kind = NULL;
    if (!hn_is(own->regret_kind, "exact")) all->regret_kind = own->regret_kind;
}

hn_status hn_series_ledger(hn_series *s, size_t index, hn_ledger *ledger, hn_error *error) {
    hn_span span;
    HN_TRY(hn_series_span(s, &hn_learner_model, index, &span, error));
    hn_status status = own_ledger(s, span.members[0], ledger, error);
    for (size_t m = 1; m < span.count && status == HN_OK; m++) {
        hn_ledger own;
        status = own_ledger(s, span.members[m], &own, error);
        if (status == HN_OK) pool(ledger, &own);
    }
    free(span.members);
    return status;
}
