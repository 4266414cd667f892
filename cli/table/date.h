/* Dates and times of day, as people and programs write them. */
#ifndef HANNAN_CLI_TABLE_DATE_H
#define HANNAN_CLI_TABLE_DATE_H

#include "cell.h"

#include <stdint.h>

#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_HOUR (3600 * MICROS_PER_SECOND)
#define MICROS_PER_DAY (24 * MICROS_PER_HOUR)

enum { DAY_FIRST, MONTH_FIRST, YEAR_FIRST, DATE_ORDERS };
enum { ANY_DATE_ORDER = (1 << DATE_ORDERS) - 1 };

/* The meanings of a date's text. Most forms mean the same in every order, but 01/02/03 does not. */
typedef struct {
    unsigned orders;             /* bit i is set if the text is a date in order i */
    int64_t micros[DATE_ORDERS]; /* since 1970 in UTC, for those orders */
    bool has_zone;
    bool has_dots; /* 01.02.2024, which is the form of countries that put the day first */
} date_readings;

/* Reads a day, week, month or quarter, with any time of day and zone. A period means its start. */
bool date_read(cell c, date_readings *readings);

/* True for a time of day alone, such as 14:30. */
bool date_is_time_of_day(cell c);

/* True in the small hours of a Sunday in a month when clocks are put back somewhere. */
bool date_may_repeat(int64_t local_micros);

#endif
