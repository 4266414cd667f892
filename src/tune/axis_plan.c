/* Where an axis is probed next, and how widely. */
#include "tune/axis.h"
#include "tune/space.h"

/* The two probes of a visit lie this many widths to either side. */
#define SHIFT 0.72

bool hn_axis_needs_curvature(const hn_axis *axis) {
    if (axis->visits == 0) return true;
    bool unsure = axis->doubt > hn_square(0.37 * axis->stiffness);
    return (unsure || axis->visits >= axis->check_at) && fabs(axis->optimum.level) < 1;
}

/* The second probe of a first visit goes where the optimum is likely to be, which costs least. */
static double step_downhill(const hn_axis *axis, const hn_common *common) {
    const hn_probe *first = &axis->first;
    double newton = fabs(first->slope) / (hn_typical_curvature(common) + HN_LIMP);
    double move = fmax(fmin(newton, HN_REACH * fmin(axis->width / HN_FIRST_WIDTH, 1)),
                       fmax(first->width, 2 * axis->grain));
    double downhill = first->center - copysign(move, first->slope), edge = 1 - first->width;
    bool fits = fabs(hn_clamp(downhill, -edge, edge) - first->center) >= first->width / 2;
    return fits ? downhill : first->center + copysign(first->width, first->slope);
}

/* A curvature that barely stood out from the noise may be false, and probes fitted to it are too
 * narrow to tell. So from time to time it gets a test that can. */
static double checking_width(const hn_axis *axis, const hn_common *common) {
    bool marginal = hn_square(axis->curvature) < 12 * axis->doubt;
    if (!marginal || axis->visits < fmax(axis->check_at, 12)) return axis->check_width;
    double telling = sqrt(2 * common->gauge.noise / axis->stiffness);
    return fmax(axis->check_width, fmin(telling, HN_WIDEST));
}

hn_probe hn_axis_plan(const hn_axis *axis, const hn_common *common, double here,
                      hn_random *random) {
    if (axis->suspect.width > 0) return axis->suspect;
    /* Widths vary a little, so that the rounding of costs is not the same error each time. */
    double dither = 2 * hn_random_uniform(random) - 1;
    double width = axis->width * (1 + 0.16 * dither), center = here;
    bool paired = hn_axis_needs_curvature(axis), second = axis->first.width > 0;
    if (paired) width = fmax(width, checking_width(axis, common));
    width = second ? axis->first.width : fmin(fmax(width, axis->grain), 1);
    if (axis->visits == 0) {
        center = second ? step_downhill(axis, common) : here + axis->aside;
        if (!second && axis->asked_at > 0) center += copysign(width / 2, dither);
    } else if (paired) {
        double shift = fmin(fmax(SHIFT * width, axis->grain), 1 - width), edge = 1 - width - shift;
        center = hn_clamp(here, -edge, edge);
        center +=
            copysign(shift, second ? center - axis->first.center : hn_random_uniform(random) - 0.5);
    }
    return (hn_probe){.center = hn_clamp(center, width - 1, 1 - width), .width = width};
}
