/* Which trial the default tuner asks for next. */
#include "tune/auto.h"

#include <string.h>

enum { FAILURES_BEFORE_RETREAT = 3, SETTLING_STEPS = 8 };

/* An axis is overdue after this many sweeps. Many may be so at once, and must not crowd out the
 * rest, so they have only some of the rounds. */
#define PATIENCE 8.0
#define OVERDUE_EVERY 5.0

/* The point of a convex space at which the axes' parabolas sum to least, by projected descent from
 * the last one. The nearest point would do only if they were all equally stiff. */
static hn_status settle(hn_tuner *tuner, double *center, hn_error *error) {
    hn_auto *self = tuner->own;
    size_t n = tuner->space.axes;
    double stiffest = 0;
    for (size_t i = 0; i < n; i++) stiffest = fmax(stiffest, self->axes[i].stiffness);
    memcpy(center, self->center, n * sizeof *center);
    for (int step = 0; step < SETTLING_STEPS; step++) {
        for (size_t i = 0; i < n; i++) {
            center[i] += self->axes[i].stiffness / stiffest * (self->target[i] - center[i]);
        }
        HN_TRY(hn_space_project(&tuner->space, 1, center, center, error));
    }
    hn_kernel->blend(self->moved, 1, self->target, -1, center, n);
    self->next_outside = hn_norm(self->moved, n) / tuner->space.room;
    return HN_OK;
}

hn_status hn_auto_center(hn_tuner *tuner, double *center, hn_error *error) {
    hn_auto *self = tuner->own;
    hn_space *space = &tuner->space;
    for (size_t i = 0; i < space->axes; i++) {
        self->target[i] = hn_axis_target(&self->axes[i], &self->campaign->common);
    }
    self->next_outside = 0;
    bool simple = true;
    if (space->set) HN_TRY(hn_space_contains(space, self->target, 1e-12, &simple, error));
    return simple ? hn_space_project(space, 1, self->target, center, error)
                  : settle(tuner, center, error);
}

/* Visits are best spaced by the inverse root of the rate at which an axis's error comes to cost.
 * An axis whose readings are mostly noise, or that presses on a bound, gains little from one. */
static double urgency(const hn_axis *axis, const hn_common *common, double id) {
    double sweep = common->axes, waited = id - axis->asked_at;
    if (waited > PATIENCE * sweep && fmod(id, OVERDUE_EVERY) == 0) return 1e280 * waited;
    /* An integer's neighbours may cost more to try than they are worth. */
    if (waited * hn_square(axis->width) < sweep * hn_square(axis->grain) &&
        axis->grain > 1.01 * axis->width && axis->check_width == 0) {
        return -1;
    }
    const hn_bank *optimum = &axis->optimum;
    double variance = 0.44 * (optimum->variance + axis->jump) + 1.44 * optimum->drift * waited;
    double beyond = fabs(optimum->level) > 1 ? fabs(optimum->level) - 1 : 0;
    /* Where few axes matter, a stiffness that does not stand out from its doubt is likely false. */
    double credit =
        hn_few_matter(common) ? 1 / (1 + 8 * axis->doubt / hn_square(axis->stiffness)) : 1;
    return credit * waited * axis->stiffness * fabs(variance) /
           ((1 + hn_square(axis->blur)) * (1 + 9 * beyond * beyond));
}

/* The number of axes, if none is worth a visit. */
static size_t choose_axis(const hn_tuner *tuner, double id) {
    const hn_auto *self = tuner->own;
    size_t n = tuner->space.axes, chosen = n;
    double highest = -1;
    for (size_t i = 0; i < n; i++) {
        double score = urgency(&self->axes[i], &self->campaign->common, id);
        if (score > highest) highest = score, chosen = i;
    }
    return chosen;
}

/* A seeded simulation gives one point the same cost twice, however rough it is. So the two points
 * of a repeat differ, by too little for a smooth cost to tell. */
static void nudge(const hn_auto *self, size_t n, hn_random *random, double *point) {
    double share = self->campaign->common.gauge.nudge / sqrt((double)n);
    for (size_t i = 0; i < n; i++) {
        double size = share * fmin(self->axes[i].width, HN_FIRST_WIDTH);
        point[i] = hn_clamp(point[i] + copysign(size, hn_random_uniform(random) - 0.5), -1, 1);
    }
}

/* A random point, from further afield the longer nothing has been found. */
static void scout(const hn_auto *self, size_t n, hn_random *random, double *point) {
    const hn_common *common = &self->campaign->common;
    double sweeps = (common->now - common->heard_at) / common->axes;
    double radius = 0.5 + hn_random_uniform(random) * fmin(sweeps / 40, 1.5);
    for (size_t i = 0; i < n; i++) {
        double reach = fmax(radius, 2 * self->axes[i].grain);
        double low = fmax(point[i] - reach, -1), high = fmin(point[i] + reach, 1);
        point[i] = low + hn_random_uniform(random) * (high - low);
    }
}

/* In a convex space, draws the probe towards the origin until both ends are inside. */
static hn_status make_room(hn_space *space, size_t i, hn_probe *probe, double *a, double *b,
                           hn_error *error) {
    size_t n = space->axes;
    a[i] = probe->center;
    HN_TRY(hn_space_project(space, 1, a, a, error));
    bool inside = true;
    memcpy(b, a, n * sizeof *b);
    for (int side = -1; side <= 1 && inside; side += 2) {
        b[i] = a[i] + side * probe->width;
        HN_TRY(hn_space_contains(space, b, 1e-12, &inside, error));
    }
    if (!inside) {
        probe->width = fmin(probe->width, space->room / 4);
        for (size_t j = 0; j < n; j++) a[j] *= 1 - probe->width / space->room;
    }
    probe->center = a[i];
    memcpy(b, a, n * sizeof *b);
    return HN_OK;
}

/* Either end may come first, so that an effect of the order is noise and not bias. */
static hn_status probe_axis(hn_tuner *tuner, size_t i, hn_random *random, hn_trial *trial,
                            double *a, double *b, hn_error *error) {
    const hn_auto *self = tuner->own;
    hn_probe probe = hn_axis_plan(&self->axes[i], &self->campaign->common, a[i], random);
    if (tuner->space.set) HN_TRY(make_room(&tuner->space, i, &probe, a, b, error));
    a[i] = probe.center;
    hn_probe_axis(&tuner->space, i, hn_random_bits(random) & 1 ? probe.width : -probe.width, a, b);
    trial->center = (a[i] + b[i]) / 2;
    trial->width = (a[i] - b[i]) / 2;
    return HN_OK;
}

static hn_purpose choose(const hn_tuner *tuner, hn_trial *trial) {
    const hn_auto *self = tuner->own;
    const hn_campaign *c = self->campaign;
    if (c->failures >= FAILURES_BEFORE_RETREAT && c->common.now > 0) return HN_RETREAT;
    if (c->has_lead != 0) return HN_RECHECK;
    if (self->follow_up) {
        trial->axis = (double)(self->follow_up - 1);
        return HN_PROBE;
    }
    bool due = trial->id >= c->repeat_at;
    /* While there seems to be no noise, a repeat can wait for the first visits. */
    bool can_wait = c->common.gauge.repeats > 0 && c->common.gauge.noise == 0;
    if (due && !can_wait) return HN_REPEAT;
    if (hn_screen_choose(tuner, trial)) return trial->span > 1 ? HN_SCREEN : HN_PROBE;
    size_t i = choose_axis(tuner, trial->id);
    if (due || i == tuner->space.axes) return HN_REPEAT;
    trial->axis = (double)i;
    bool lost = c->common.now - c->common.heard_at > 5 * c->common.axes + 10;
    return lost && trial->id >= c->scout_at ? HN_SCOUT : HN_PROBE;
}

hn_status hn_auto_propose(hn_tuner *tuner, hn_random *random, hn_trial *trial, double *a, double *b,
                          hn_error *error) {
    hn_auto *self = tuner->own;
    size_t n = tuner->space.axes;
    hn_purpose purpose = choose(tuner, trial);
    trial->purpose = purpose;
    trial->travel = self->campaign->common.travel;
    HN_TRY(hn_auto_center(tuner, self->next_center, error));
    memcpy(a, self->next_center, n * sizeof *a);
    if (purpose == HN_RETREAT) hn_space_locate(&tuner->space, self->safe, a);
    memcpy(b, a, n * sizeof *b);
    if (purpose == HN_RECHECK) hn_space_locate(&tuner->space, self->lead, b);
    if (purpose == HN_SCREEN) hn_screen_plan(tuner, trial, a, b);
    if (purpose == HN_REPEAT) nudge(self, n, random, b);
    if (purpose == HN_SCOUT) scout(self, n, random, b);
    if (purpose != HN_PROBE) return HN_OK;
    return probe_axis(tuner, (size_t)trial->axis, random, trial, a, b, error);
}

void hn_auto_opened(hn_tuner *tuner, const hn_trial *trial) {
    hn_auto *self = tuner->own;
    hn_campaign *c = self->campaign;
    memcpy(self->center, self->next_center, tuner->space.axes * sizeof(double));
    c->outside = self->next_outside;
    switch ((hn_purpose)trial->purpose) {
    case HN_PROBE:
        self->follow_up = 0;
        self->axes[(size_t)trial->axis].asked_at = trial->id;
        break;
    case HN_SCREEN: hn_screen_mark(self, trial, 0, trial->id); break;
    case HN_REPEAT:
        c->repeat_at = trial->id + 3 + (double)tuner->open;
        break; /* until its result says otherwise */
    case HN_SCOUT: c->scout_at = trial->id + 3 + fmax(c->scout_cost, 0) / 4; break;
    case HN_RECHECK: c->has_lead = 0; break;
    case HN_RETREAT: c->failures = 0;
    }
}
