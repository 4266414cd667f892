/* Valid as both C and C++. */
#include <hannan/hannan.h>

#include <stdio.h>

int main(void) {
    hn_set *set = NULL;
    hn_learner *learner = NULL;
    const double costs[] = {1, 0, 1, 0, 1, 0};
    hn_ledger ledger;
    bool worked = hn_set_simplex(&set, 2, NULL) == HN_OK &&
                  hn_learner_new(&learner, set, NULL, NULL) == HN_OK &&
                  hn_learner_run(learner, costs, 3, NULL, NULL) == HN_OK &&
                  hn_learner_ledger(learner, &ledger, NULL) == HN_OK;
    if (worked) printf("%.6f\n", ledger.regret);
    hn_learner_free(learner);
    hn_set_free(set);
    return worked ? 0 : 1;
}
