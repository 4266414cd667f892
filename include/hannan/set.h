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

/* The points whose absolute values sum to at most `radius`. */
HN_API hn_status hn_set_l1_ball(hn_set **set, size_t dim, double radius, hn_error *error);

/* Exactly `k` of `dim` items: a coordinate is 1 if its item is chosen. */
HN_API hn_status hn_set_top_k(hn_set **set, size_t dim, size_t k, hn_error *error);

/* Orders of `dim` items. A coordinate is its item's points: `dim` for the best item, and 1 for the
 * worst. */
HN_API hn_status hn_set_ranking(hn_set **set, size_t dim, hn_error *error);

/* As many pairs of a row and a column as the smaller side has, with none used twice. Coordinate
 * row * cols + column is 1 if the two are paired. */
HN_API hn_status hn_set_assignment(hn_set **set, size_t rows, size_t cols, hn_error *error);

/* A one-way edge between two nodes, which are numbered from 0. */
typedef struct {
    size_t from, to;
} hn_edge;

/* The routes from `source` to `target` that visit no node twice: a coordinate is 1 if its edge is
 * used. Any graph will do. But where a cycle has a positive total score, the best route is NP-hard
 * to find, and argmax fails with HN_BAD_VALUE after HN_MAX_SEARCH visits to edges. */
HN_API hn_status hn_set_paths(hn_set **set, size_t dim, const hn_edge *edges, size_t source,
                              size_t target, hn_error *error);

#define HN_MAX_SEARCH 100000000

/* Reads the set's `dim` entries from `in`, and writes as many to `out`, which starts as zeros. A
 * failure, best made with HN_FAIL, ends the call that needed the answer. */
typedef hn_status hn_oracle_function(void *context, const double *in, double *out, hn_error *error);

/* The caller's own bounded set. Only `argmax` is required. */
typedef struct {
    hn_oracle_function *argmax;     /* a point that maximises <point, in> */
    hn_oracle_function *project;    /* the nearest point of the convex hull */
    void *context;                  /* given to each function */
    void (*release)(void *context); /* called once: when the set is freed, or cannot be made */
    /* No two points are farther apart. Regret bounds rest on it. If it is 0, a set with a
     * projection measures one by 2 * dim calls of argmax, and any other has no bound. */
    double diameter;
    bool thread_safe; /* the functions may run on several threads at once */
} hn_oracle;

HN_API hn_status hn_set_oracle(hn_set **set, size_t dim, const hn_oracle *oracle, hn_error *error);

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

/* The one choice that a decision favours, as `count` coordinates in `chosen`, which has room for
 * `dim`: a route's edges in order of travel, an assignment's pairs by row, or the items of a
 * simplex, top-k or ranking, best first. The decision may be a vertex or a mean. */
HN_API hn_status hn_set_choice(const hn_set *set, const double *decision, size_t *chosen,
                               size_t *count, hn_error *error);

#endif
