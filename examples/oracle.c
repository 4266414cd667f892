/* Learn which three hours in a row to run a machine, with your own solver. Prices are generated. */
#include <hannan/hannan.h>

#include <math.h>
#include <stdio.h>

enum { HOURS = 24, RUN = 3, DAYS = 365, CHEAPEST = 13 };

/* Any solver will do: it marks the choice with the highest total score. */
static hn_status best_run(void *context, const double *scores, double *point, hn_error *error) {
    size_t best = 0;
    double top = -INFINITY;
    for (size_t start = 0; start + RUN <= HOURS; start++) {
        double total = 0;
        for (size_t hour = start; hour < start + RUN; hour++) total += scores[hour];
        if (total > top) best = start;
        top = fmax(top, total);
    }
    for (size_t hour = best; hour < best + RUN; hour++) point[hour] = 1;
    return HN_OK;
}

static hn_status learn(hn_learner *learner, double *plan, hn_ledger *ledger, hn_error *error) {
    for (int day = 0; day < DAYS; day++) {
        double price[HOURS];
        for (int hour = 0; hour < HOURS; hour++) {
            price[hour] = 40 + 2 * fabs((double)hour - CHEAPEST) + 15 * sin(day * (hour + 1.0));
        }
        HN_TRY(hn_learner_update(learner, price, error));
    }
    HN_TRY(hn_learner_sample(learner, plan, error));
    return hn_learner_ledger(learner, ledger, error);
}

int main(void) {
    hn_oracle oracle = {.argmax = best_run, .diameter = sqrt(2 * RUN), .thread_safe = true};
    hn_set *set;
    hn_learner *learner = NULL;
    hn_ledger ledger;
    hn_error error;
    double plan[HOURS];
    hn_status status = hn_set_oracle(&set, HOURS, &oracle, &error);
    if (status == HN_OK) status = hn_learner_new(&learner, set, NULL, &error);
    if (status == HN_OK) status = learn(learner, plan, &ledger, &error);
    hn_learner_free(learner);
    hn_set_free(set);
    if (status != HN_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (int hour = 0; hour < HOURS; hour++) {
        if (plan[hour] > 0) printf("run at %d:00\n", hour);
    }
    printf("regret %.0f, proved to be at most %.0f %s\n", ledger.regret, ledger.bound,
           ledger.bound_kind);
    return plan[CHEAPEST] > 0 ? 0 : 1;
}
