#include "combine/fence.h"

/* A wild forecast is this many times further from the rest than they are wide, and than any error.
 */
#define WILD 5

size_t hn_fence_tame(const hn_fence *fence, hn_panel *panel, double *tamed) {
    const double reach = fence->errors.peak;
    if (fence->errors.rounds == 0 || !(panel->high - panel->low > WILD * reach)) return HN_NOWHERE;
    /* Of the two extremes, the suspect is the one further from where the series was. */
    const bool above = panel->high - fence->last > fence->last - panel->low;
    const double suspect = above ? panel->high : panel->low;
    size_t wild = HN_NOWHERE;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < panel->awake; i++) {
        tamed[i] = panel->forecasts[i];
        if (wild == HN_NOWHERE && tamed[i] == suspect) {
            wild = i;
        } else {
            low = fmin(low, tamed[i]);
            high = fmax(high, tamed[i]);
        }
    }
    const double gap = above ? suspect - high : low - suspect;
    if (!(gap > WILD * fmax(reach, high - low))) return HN_NOWHERE;
    tamed[wild] = above ? high + reach : low - reach;
    panel->forecasts = tamed;
    panel->low = fmin(low, tamed[wild]);
    panel->high = fmax(high, tamed[wild]);
    return wild;
}

bool hn_fence_learn(hn_fence *fence, const hn_panel *panel, size_t wild, const hn_lesson *lesson) {
    const double outcome = lesson->outcome;
    double worst = 0;
    for (size_t i = 0; i < panel->awake; i++) {
        const double miss = i == wild ? 0 : fabs(panel->forecasts[i] - outcome);
        worst = worst > miss ? worst : miss;
    }
    hn_gauge_read(&fence->errors, worst, 3);
    fence->last = lesson->forecast;
    if (wild == HN_NOWHERE) return true;
    /* An outcome that bears out a wild forecast shows that such leaps are real. The fence widens
     * fivefold each time it does harm, so it can do harm only a few times. */
    if (hn_loss_value(panel->loss, panel->forecasts[wild], outcome) <
        hn_loss_value(panel->loss, lesson->forecast, outcome)) {
        fence->errors.peak = fmax(fence->errors.peak, panel->high - panel->low);
        return true;
    }
    /* A slip says nothing about a forecaster, but a habit does. Pardons grow ever rarer. */
    if (fence->errors.rounds < fence->pardon) return true;
    fence->pardon = 1.1 * fence->errors.rounds + 2;
    return false;
}
