#include "tally.h"

#include "date.h"

#include <math.h>

static void count_cell(tally *t, cell c) {
    double value = 0;
    date_readings readings;
    if (cell_is_missing(c) || (c.size <= 2 && cell_has_any(c, "-.?") && !cell_count_digits(c)))
        return; /* a dash for "nothing" says no more about the column than NA does */
    const bool point = cell_number(c, '.', &value);
    /* Trying every reading of every cell would take longer than the run on a small file. */
    const bool as_before = point && t->points >= 16 && !t->commas && t->numbers > t->dates;
    const bool comma = !as_before && cell_number(c, ',', &(double){0});
    const bool date = !as_before && date_read(c, &readings);
    t->filled++;
    t->numbers += point || comma;
    t->dates += date;
    t->points += point && !comma;
    t->commas += comma && !point;
    t->unit_steps += point && t->filled > 1 && fabs(value - t->last) == 1 && !cell_has_any(c, ".");
    t->last = value;
    if (point || comma || date) return;
    if (date_is_time_of_day(c)) {
        t->times_of_day++;
    } else if (cell_is_spoilt_number(c)) {
        t->spoilt++;
    } else {
        t->mistyped += 2 * cell_count_digits(c) >= c.size && cell_has_any(c, ".,");
    }
}

hn_status tally_prefix(records *r, tally *tallies, size_t width, hn_error *error) {
    HN_TRY(records_restart(r, error));
    do {
        HN_TRY(records_next(r, error));
        for (size_t i = 0; i < r->count && i < width; i++) {
            tally *t = &tallies[i];
            count_cell(t, r->cells[i]);
            if (t->numbers < t->filled && !t->text_line) t->text_line = r->line;
        }
    } while (r->count);
    return HN_OK;
}

bool tally_holds_numbers(const tally *t) {
    return 2 * (t->numbers + t->spoilt) >= t->filled || (t->filled == 1 && t->mistyped == 1);
}

bool tally_holds_dates(const tally *t) {
    return t->dates && 2 * t->dates >= t->filled && t->dates >= t->numbers;
}
