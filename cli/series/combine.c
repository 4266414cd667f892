/* `hannan combine`: its options, and how it starts its series. */
#include "combine.h"

#include "commands.h"
#include "number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    hn_combiner_options combining;
    const char *target, *weights_out;
    bool best_mix;
    uint64_t threads, seed;
    args_list prior;
} combine_options;

#define OPTION(...) HN_FIELD(combine_options, __VA_ARGS__)
static const hn_field target_fields[] = {
    OPTION(target, HN_TEXT, "COLUMN: the column of outcomes (default: y)"),
    {0},
};
static const hn_field prior_fields[] = {
    OPTION(prior, HN_TEXT, "NAME=WEIGHT: a forecaster's starting weight (default: 1); repeatable"),
    {0},
};
static const hn_field writing_fields[] = {
    OPTION(weights_out, HN_TEXT, "FILE: write the weights of each round"),
    OPTION(best_mix, HN_FLAG,
           "also find the best fixed mix in hindsight; keeps the rows in memory"),
    OPTION(threads, HN_COUNT, "threads to use (default: every core)", .low = 1,
           .high = HN_MAX_THREADS),
    OPTION(seed, HN_COUNT, "changes nothing: no rule is random"),
    {0},
};

static hn_status read_prior(const driver *d, const char *text, double *prior, hn_error *error) {
    const char *equals = strrchr(text, '=');
    double weight = 0;
    if (!equals || !number_parse(equals + 1, strlen(equals + 1), &weight)) {
        return HN_FAIL(error, HN_BAD_OPTION, "--prior is \"%.80s\", but must be NAME=WEIGHT", text);
    }
    char *name = strndup(text, (size_t)(equals - text));
    if (!name) return HN_OUT_OF_MEMORY(error);
    size_t column = 0;
    hn_status status = table_find(d->table, name, &column, error);
    free(name);
    if (status != HN_OK) return HN_FAIL(error, HN_BAD_OPTION, "--prior: %s", error->message);
    double *own = &prior[column - (column > d->batch.target)];
    if (column == d->batch.target || !isnan(*own)) {
        return HN_FAIL(error, HN_BAD_OPTION, "--prior %.80s names %s", text,
                       column == d->batch.target ? "the outcome" : "a forecaster a second time");
    }
    *own = weight;
    return HN_OK;
}

static hn_status start(driver *d, hn_error *error) {
    const combine_options *o = d->command;
    double *prior = calloc(d->columns.count, sizeof *prior);
    if (!prior) return HN_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < d->columns.count; i++) prior[i] = NAN;
    hn_status status = HN_OK;
    for (size_t i = 0; i < o->prior.count && status == HN_OK; i++) {
        status = read_prior(d, o->prior.items[i], prior, error);
    }
    if (status == HN_OK) {
        status = hn_series_start_combiners(d->series, d->columns, d->target, prior, &o->combining,
                                           error);
    }
    free(prior);
    return status;
}

hn_status combine_command(int argc, char **argv, hn_error *error) {
    static const driver_job job = {HN_COMBINERS, start, combine_describe, combine_print};
    combine_options o = {0};
    driver d = {.job = &job, .command = &o};
    args a = {
        .usage = "combine FORECASTS.csv [options]",
        .about =
            "Blends several forecasts into a better one, with nothing to tune. The table has a\n"
            "row for each round: the outcome, and a column for each forecaster. An empty cell\n"
            "is a forecaster who is asleep, or an outcome that is not yet known.",
        .example = "hannan combine examples/forecasts.csv -o combined.csv",
        .least_operands = 1,
        .most_operands = 1,
        .groups = {{"Combining", target_fields, &o},
                   {NULL, hn_combiner_option_fields(), &o.combining},
                   {NULL, prior_fields, &o, .repeated = true},
                   {"Reading", table_option_fields(), &d.reading},
                   {"Writing and running", common_option_fields(), &d.common},
                   {NULL, writing_fields, &o}}};
    hn_status status = args_parse(&a, argc, argv, error);
    d.path = a.operands[0];
    d.target = o.target ? o.target : "y";
    d.weights_out = o.weights_out;
    d.options = (hn_series_options){.hindsight = o.best_mix, .threads = o.threads};
    if (status == HN_OK && !a.helped) status = driver_run(&d, error);
    args_free(&a);
    return status;
}
