#include "row.h"

#include "date.h"
#include "number.h"

#include <math.h>
#include <string.h>

hn_status row_check_shape(const layout *l, const records *r, hn_error *error) {
    size_t count = r->count;
    while (count > l->header.width && !r->cells[count - 1].size) count--;
    if (count < l->required || count > l->header.width)
        return FAIL_ROW(r, NULL, error,
                        "the row has %zu cell%s, but the table has %zu columns; it starts \"%s\"",
                        count, count == 1 ? "" : "s", l->required, cell_show(r->cells[0]).text);
    if (l->columns.count + (l->time != HN_NOWHERE) == l->header.width) return HN_OK;
    for (size_t i = 0; i < count; i++) {
        const bool empty = l->kinds[i] == COLUMN_EMPTY;
        if ((!empty && l->kinds[i] != COLUMN_UNNAMED) || !cell_is_number(r->cells[i])) continue;
        if (empty)
            return FAIL_ROW(r, l->header.names[i], error,
                            "the first rows have no value here; fill them in, or leave the column "
                            "out with --ignore");
        return FAIL_ROW(r, NULL, error, "column %zu holds the number %s, but has no name", i + 1,
                        cell_show(r->cells[i]).text);
    }
    return HN_OK;
}

bool row_is_total(const layout *l, const records *r) {
    const cell label = r->cells[0];
    return l->kinds[0] != COLUMN_SERIES && (cell_is(label, "total") || cell_is(label, "totals") ||
                                            cell_is(label, "sum") || cell_is(label, "grand total"));
}

static hn_status fail_number(const layout *l, const records *r, size_t column, hn_error *error) {
    const cell c = r->cells[column];
    const char *name = column == l->time ? l->columns.time : l->header.names[column];
    if (cell_is_number(c))
        return FAIL_ROW(r, name, error,
                        "\"%s\" is not a number with the decimal mark \"%c\"; correct it, or "
                        "check --decimal",
                        cell_show(c).text, l->decimal);
    if (column == l->time)
        return FAIL_ROW(r, name, error,
                        "\"%s\" is not a date or a number; correct it, name another column with "
                        "--time, or leave this one out with --ignore",
                        cell_show(c).text);
    return FAIL_ROW(r, name, error,
                    "\"%s\" is not a %snumber; correct it, or leave the column out with --ignore",
                    cell_show(c).text, cell_is(c, "inf") || cell_is(c, "-inf") ? "finite " : "");
}

static hn_status read_undecided(layout *l, const records *r, size_t column, double *value,
                                hn_error *error) {
    const cell c = r->cells[column];
    double other = 0;
    const bool point = cell_number(c, '.', value);
    const bool comma = cell_number(c, ',', &other);
    if (!point && !comma) return fail_number(l, r, column, error);
    if (point && comma && *value != other)
        return FAIL_ROW(r, l->header.names[column], error,
                        "\"%s\" could be %.15g or %.15g; pass --decimal . or --decimal ,",
                        cell_show(c).text, *value, other);
    if (point != comma) l->decimal = point ? '.' : ',';
    if (!point) *value = other;
    return HN_OK;
}

static hn_status read_number(layout *l, const records *r, size_t column, double *value,
                             hn_error *error) {
    const cell c = r->cells[column];
    if (c.size && l->decimal && cell_number(c, l->decimal, value)) return HN_OK;
    *value = NAN;
    if (cell_is_missing(c)) return HN_OK;
    return l->decimal ? fail_number(l, r, column, error)
                      : read_undecided(l, r, column, value, error);
}

/* Reads the commonest cell, such as -12.345, faster than the library call does. Its digits and
 * the power of ten are both exact doubles, so the one division rounds correctly (Clinger 1990). */
static inline bool read_short_number(cell c, char mark, double *value) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (c.size == 0 || c.size > sizeof powers / sizeof *powers || !mark) return false;
    const bool negative = c.text[0] == '-';
    size_t point = 0;
    int64_t digits = 0;
    for (size_t i = negative; i < c.size; i++) {
        const unsigned digit = (unsigned)c.text[i] - '0';
        if (digit <= 9) {
            digits = 10 * digits + digit;
        } else if (c.text[i] == mark && !point) {
            point = i + 1;
        } else {
            return false;
        }
    }
    *value = copysign((double)digits / powers[point ? c.size - point : 0], 1 - 2 * negative);
    return c.size > (size_t)negative + (point != 0);
}

hn_status row_numbers(layout *l, const records *r, double *numbers, hn_error *error) {
    const size_t count = l->columns.count;
    for (size_t i = 0; i < count; i++) {
        const cell c = r->cells[l->kept[i]];
        if (read_short_number(c, l->decimal, &numbers[i])) continue;
        if (l->decimal == '.' && number_parse(c.text, c.size, &numbers[i])) continue;
        HN_TRY(read_number(l, r, l->kept[i], &numbers[i], error));
    }
    return HN_OK;
}

/* Doubles of one sign are in the order of their bits. */
static int64_t time_of_number(double number) {
    const double size = fabs(number);
    int64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return number < 0 ? -bits : bits;
}

static hn_status read_date(const layout *l, const records *r, cell c, row_time *time,
                           hn_error *error) {
    date_readings date;
    const unsigned orders = date_read(c, &date) ? date.orders & l->date_orders : 0;
    if (!orders)
        return FAIL_ROW(r, l->columns.time, error, "\"%s\" is not a date%s", cell_show(c).text,
                        date.orders ? " in the order of the others; check --date-order"
                                    : "; write it as in 2024-01-31 or 2024-01-31 14:30");
    *time = (row_time){date.micros[__builtin_ctz(orders)], !date.has_zone};
    for (int i = 0; i < DATE_ORDERS; i++) {
        if (!(orders & (1U << i)) || date.micros[i] == time->value) continue;
        return FAIL_ROW(r, l->columns.time, error,
                        "the date \"%s\" is ambiguous; pass --date-order dmy if the day comes "
                        "first, mdy if the month does, or ymd",
                        cell_show(c).text);
    }
    return HN_OK;
}

hn_status row_read_time(layout *l, const records *r, row_time *time, char text[TIME_TEXT_SIZE],
                        hn_error *error) {
    const cell c = r->cells[l->time];
    const cell clock = records_cell(r, l->time_of_day);
    if (cell_is_missing(c)) return FAIL_ROW(r, l->columns.time, error, "the time is missing");
    if (c.size + 1 + clock.size >= TIME_TEXT_SIZE)
        return FAIL_ROW(r, l->columns.time, error, "\"%s\" is too long for a time",
                        cell_show(c).text);
    char *end = mempcpy(text, c.text, c.size);
    if (clock.size) {
        *end++ = ' ';
        end = mempcpy(end, clock.text, clock.size);
    }
    *end = '\0';
    if (l->dated) return read_date(l, r, (cell){text, (size_t)(end - text)}, time, error);
    double number = 0;
    HN_TRY(read_number(l, r, l->time, &number, error));
    *time = (row_time){time_of_number(number), false};
    return HN_OK;
}
