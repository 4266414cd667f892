/* Named parameters are saved as a table of numbers and a run of zero-ended names. */
#include "base/field.h"
#include "tune/tuner.h"

#include <stdlib.h>

enum { LOWER, UPPER, LOG, INTEGER, COLUMNS };

void hn_visit_parameters(hn_tuner *tuner, hn_visitor *v) {
    hn_visit_reals(v, "ranges", &tuner->ranges, COLUMNS * tuner->dim);
    hn_visit_bytes(v, "names", &tuner->names);
    hn_visit_scratch(v, &tuner->parameters, tuner->dim, sizeof(hn_parameter));
}

hn_status hn_pack_parameters(hn_tuner *tuner, const hn_parameter *parameters, hn_error *error) {
    size_t size = 1;
    for (size_t i = 0; i < tuner->dim; i++) {
        HN_TRY(hn_parameter_check(&parameters[i], error));
        size += strlen(parameters[i].name) + 1;
    }
    tuner->names = (hn_bytes){calloc(size, 1), size - 1};
    if (!tuner->names.data) return HN_OUT_OF_MEMORY(error);
    char *name = (char *)tuner->names.data;
    for (size_t i = 0; i < tuner->dim; i++) {
        const hn_parameter *p = &parameters[i];
        double row[COLUMNS] = {p->lower, p->upper, p->log, p->integer};
        memcpy(tuner->ranges + COLUMNS * i, row, sizeof row);
        tuner->start[i] = p->has_start ? p->start : NAN;
        name = stpcpy(name, p->name) + 1;
    }
    return HN_OK;
}

hn_status hn_unpack_parameters(hn_tuner *tuner, hn_error *error) {
    const char *name = (const char *)tuner->names.data, *end = name + tuner->names.size;
    for (size_t i = 0; i < tuner->dim; i++) {
        const double *row = tuner->ranges + COLUMNS * i;
        bool has_start = !isnan(tuner->start[i]);
        tuner->parameters[i] = (hn_parameter){.name = name < end ? name : NULL,
                                              .lower = row[LOWER],
                                              .upper = row[UPPER],
                                              .log = row[LOG] != 0,
                                              .integer = row[INTEGER] != 0,
                                              .has_start = has_start,
                                              .start = has_start ? tuner->start[i] : 0};
        HN_TRY(hn_parameter_check(&tuner->parameters[i], error));
        for (size_t j = 0; j < i; j++) {
            if (!hn_is(tuner->parameters[j].name, name)) continue;
            return HN_FAIL(error, HN_BAD_OPTION, "two parameters are named %.100s", name);
        }
        name += strlen(name) + 1;
    }
    return HN_OK;
}
