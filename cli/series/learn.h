/* The parts of `hannan learn`. */
#ifndef HANNAN_CLI_SERIES_LEARN_H
#define HANNAN_CLI_SERIES_LEARN_H

#include "driver.h"
#include "named_set.h"

typedef struct {
    hn_learner_options learning;
    bool seeded;
    set_options shaping;
    named_set set;
} learn_run;

hn_status learn_describe(driver *d, size_t index, json_t **object, hn_error *error);
hn_status learn_print(driver *d, FILE *stream, hn_error *error);

#endif
