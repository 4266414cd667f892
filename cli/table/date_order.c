#include "date_order.h"

#include "date.h"

#include <math.h>

/* How the dates look when read in one order. */
typedef struct {
    size_t valid;
    int64_t last;
    double least_gap, greatest_gap;
} reading;

typedef struct {
    reading readings[DATE_ORDERS];
    bool order_matters, dotted;
} survey;

static void add_date(survey *s, const date_readings *date) {
    s->order_matters |= date->orders != ANY_DATE_ORDER || date->micros[0] != date->micros[1];
    s->dotted |= date->has_dots;
    for (int i = 0; i < DATE_ORDERS; i++) {
        reading *r = &s->readings[i];
        if (!(date->orders & (1U << i))) continue;
        const double gap = r->valid++ ? fabs((double)(date->micros[i] - r->last)) : 0;
        r->last = date->micros[i];
        if (gap > 0 && (gap < r->least_gap || r->least_gap == 0)) r->least_gap = gap;
        r->greatest_gap = fmax(r->greatest_gap, gap);
    }
}

/* The orders that read the most dates, so that a typo rules out none. */
static unsigned best_orders(const survey *s) {
    size_t most = 0;
    unsigned orders = 0;
    for (int i = 0; i < DATE_ORDERS; i++) {
        if (s->readings[i].valid > most) orders = 0;
        if (s->readings[i].valid < most) continue;
        most = s->readings[i].valid;
        orders |= 1U << i;
    }
    return s->dotted && (orders & (1U << DAY_FIRST)) ? 1U << DAY_FIRST : orders;
}

static bool is_single(unsigned orders) { return (orders & (orders - 1)) == 0; }

/* The first of each month for years is evenly spaced, unlike 1 to 12 January of each year. */
static unsigned prefer_even_spacing(const survey *s, unsigned orders) {
    unsigned even = 0;
    for (int i = 0; i < DATE_ORDERS; i++) {
        const reading *r = &s->readings[i];
        if (!(orders & (1U << i)) || r->greatest_gap > 100 * r->least_gap) continue;
        if (r->greatest_gap > 2 * r->least_gap) return orders;
        even |= 1U << i;
    }
    return even ? even : orders;
}

static hn_status take_survey(records *r, size_t column, survey *s, hn_error *error) {
    *s = (survey){0};
    do {
        date_readings date;
        HN_TRY(records_next(r, error));
        if (date_read(records_cell(r, column), &date)) add_date(s, &date);
    } while (r->count && !(r->streaming && is_single(best_orders(s))));
    return HN_OK;
}

hn_status date_order_settle(records *r, size_t column, unsigned *orders, bool *shown,
                            hn_error *error) {
    survey s;
    HN_TRY(records_restart(r, error));
    HN_TRY(take_survey(r, column, &s, error));
    HN_TRY(records_stream(r, error));
    if (s.order_matters && !is_single(best_orders(&s)) && source_can_rewind(r->source)) {
        HN_TRY(take_survey(r, column, &s, error));
        HN_TRY(records_restart(r, error));
    }
    *shown = is_single(best_orders(&s));
    *orders = prefer_even_spacing(&s, best_orders(&s));
    return HN_OK;
}
