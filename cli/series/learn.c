/* `hannan learn`: its options, and how it starts its series. */
#include "learn.h"

#include "commands.h"

static const hn_field price_fields[] = {
    HN_FIELD(hn_series_options, prices, HN_FLAG, "for log-wealth: the table holds prices"),
    HN_FIELD(hn_series_options, relatives, HN_FLAG,
             "for log-wealth: it holds price relatives, even if they look like prices"),
    {0},
};

static hn_status start(driver *d, hn_error *error) {
    learn_run *run = d->command;
    named_set *made = &run->set;
    hn_names saved = hn_series_names(d->series);
    if (!made->set || !made->texts.size) { /* a graph is read once: it may come from a pipe */
        named_set_free(made);
        HN_TRY(named_set_make(made, &run->shaping, saved.count ? saved : d->columns, error));
    }
    d->unused = (hn_names){(const void *)made->unused.bytes, made->unused.size / sizeof(char *)};
    hn_named_set set = {made->set, {made->names, hn_set_dim(made->set)}, made->description};
    hn_status status = hn_series_start_learners(d->series, d->columns, &set, &run->learning, error);
    /* The library takes a seed of 0 for one that was not given. */
    if (status == HN_OK && run->seeded &&
        hn_series_learner_options(d->series)->seed != run->learning.seed) {
        return HN_FAIL(error, HN_BAD_OPTION, "seed is 0, but the state was made with another");
    }
    if (status != HN_BAD_VALUE) return status;
    return HN_FAIL(error, status, "%s: %s", table_columns_of(d->table)->file, error->message);
}

hn_status learn_command(int argc, char **argv, hn_error *error) {
    static const driver_job job = {HN_LEARNERS, start, learn_describe, learn_print};
    learn_run run = {0};
    driver d = {
        .job = &job, .command = &run, .options.hindsight = true, .reading.ignore_empty = true};
    args a = {
        .usage = "learn COSTS.csv [options]",
        .about =
            "Decides before each row, and then sees its costs. With nothing to tune, the total\n"
            "approaches that of the best fixed choice in hindsight. The table has a row for\n"
            "each round, and a column for each action, item, pair, edge or asset.",
        .example = "hannan learn examples/costs.csv -o decisions.csv",
        .least_operands = 1,
        .most_operands = 1,
        .groups = {{"The decision", set_option_fields(), &run.shaping},
                   {"Learning", hn_learner_option_fields(), &run.learning},
                   {"Reading", table_option_fields(), &d.reading},
                   {NULL, price_fields, &d.options},
                   {"Writing", common_option_fields(), &d.common}}};
    HN_TRY(args_parse(&a, argc, argv, error));
    if (a.helped) return HN_OK;
    HN_TRY(set_options_settle(&run.shaping, &a, error));
    run.shaping.encoding = d.reading.encoding;
    run.seeded = args_given(&a, "seed");
    d.path = a.operands[0];
    d.other_input = run.shaping.graph;
    d.options.threads = run.learning.threads;
    hn_status status = driver_run(&d, error);
    named_set_free(&run.set);
    return status;
}
