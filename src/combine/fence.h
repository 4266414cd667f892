/* A fence finds a forecast so far from all the others, and from any error seen so far, that it is
 * more likely a typing mistake than news. */
#ifndef HN_COMBINE_FENCE_H
#define HN_COMBINE_FENCE_H

#include "combine/gauge.h"
#include "combine/rule.h"

typedef struct {
    hn_gauge errors; /* of the worst forecast in each round */
    double pardon;   /* the round from which a wild forecast is next overlooked */
    double last;     /* the combined forecast of the last round learned */
} hn_fence;

/* Returns the place in the panel of the one wild forecast, or HN_NOWHERE. If there is one, the
 * panel is pointed at `tamed`: a copy in which it is only as bad as the worst error so far. */
size_t hn_fence_tame(const hn_fence *fence, hn_panel *panel, double *tamed);

/* Returns whether the round is worth learning from. `panel` is the one that was not tamed. */
bool hn_fence_learn(hn_fence *fence, const hn_panel *panel, size_t wild, const hn_lesson *lesson);

#endif
