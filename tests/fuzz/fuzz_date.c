/* Reads any bytes as a cell. A date must survive being written by the C library and read again. */
#include "table/date.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void check_round_trip(int64_t micros) {
    const int64_t fraction = (micros % MICROS_PER_SECOND + MICROS_PER_SECOND) % MICROS_PER_SECOND;
    const time_t seconds = (micros - fraction) / MICROS_PER_SECOND;
    struct tm when;
    if (!gmtime_r(&seconds, &when)) abort();
    if (when.tm_year < 1 - 1900 || when.tm_year > 9999 - 1900) return;
    char text[64];
    snprintf(text, sizeof text, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", when.tm_year + 1900,
             when.tm_mon + 1, when.tm_mday, when.tm_hour, when.tm_min, when.tm_sec, (int)fraction);
    date_readings again;
    if (!date_read(cell_of(text), &again) || again.micros[DAY_FIRST] != micros) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const cell c = {(const char *)data, size};
    date_readings date;
    (void)date_is_time_of_day(c);
    (void)cell_is_number(c);
    (void)cell_is_spoilt_number(c);
    if (!date_read(c, &date)) return 0;
    for (int i = 0; i < DATE_ORDERS; i++)
        if (date.orders & (1U << i)) check_round_trip(date.micros[i]);
    return 0;
}
