/* The parts of `hannan combine`. */
#ifndef HANNAN_CLI_SERIES_COMBINE_H
#define HANNAN_CLI_SERIES_COMBINE_H

#include "driver.h"

hn_status combine_describe(driver *d, size_t index, json_t **object, hn_error *error);
hn_status combine_print(driver *d, FILE *stream, hn_error *error);

#endif
