/* Decision sets. A set says what "best" means: argmax gives its point of highest total score.
 * Sets never change once made, so threads may share one. Objects built on a set keep it alive. */
#ifndef HANNAN_SET_H
#define HANNAN_SET_H

#include <hannan/base.h>

/* The largest size of a radius, a bound or a centre. */
#define HN_MAX_EXTENT 1e100

typedef struct hn_set hn_set;

/* Weights that are at least 0 and sum to 1: a choice among `dim` actions. */
HN_API hn_status hn_set_simplex(hn_set **set, size_t dim, hn_error *error);

/* The Euclidean ball. A NULL center is the origin. */
HN_API hn_status hn_set_ball(hn_set **set, size_t dim, double radius, const double *center,
                             hn_error *error);

/* The points with lower[i] <= point[i] <= upper[i]. */
HN_API hn_status hn_set_box(hn_set **set, size_t dim, const double *lower, const double *upper,
                            hn_error *error);

HN_API void hn_set_free(hn_set *set);

HN_API size_t hn_set_dim(const hn_set *set);
HN_API const char *hn_set_name(const hn_set *set);

/* A point that maximises <point, scores>. Where the coordinates are things to choose, as on the
 * simplex, a score of -inf rules one out. */
HN_API hn_status hn_set_argmax(const hn_set *set, const double *scores, double *point,
                               hn_error *error);

/* The nearest point of the set's convex hull. Not every set has a projection. */
HN_API hn_status hn_set_project(const hn_set *set, const double *point, double *nearest,
                                hn_error *error);

#endif
