/* The sets that experiments play on, each made from a name and a size. */
#include "base/field.h"
#include "simulate/game.h"

#include <stdlib.h>

/* So that a square has at most a million cells. */
enum { MAX_SIDE = 1000 };

const char *hn_sized_set_name(size_t index) {
    static const char *const names[] = {"simplex", "ball",    "box",        "l1-ball",
                                        "top-k",   "ranking", "assignment", "paths"};
    return index < HN_LENGTH(names) ? names[index] : NULL;
}

static hn_status make_cube(hn_set **set, size_t dim, hn_error *error) {
    double *bounds = calloc(2 * dim, sizeof *bounds);
    if (!bounds) return HN_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < 2 * dim; i++) bounds[i] = i < dim ? -1 : 1;
    hn_status status = hn_set_box(set, dim, bounds, bounds + dim, error);
    free(bounds);
    return status;
}

/* From one corner of a square of nodes to the opposite one, moving right or down. */
static hn_status make_grid(hn_set **set, size_t side, hn_error *error) {
    if (side < 2) return HN_FAIL(error, HN_BAD_OPTION, "size is 1, but a grid needs at least 2");
    size_t nodes = side * side, count = 0;
    hn_edge *edges = calloc(2 * nodes, sizeof *edges);
    if (!edges) return HN_OUT_OF_MEMORY(error);
    for (size_t node = 0; node < nodes; node++) {
        if ((node + 1) % side) edges[count++] = (hn_edge){node, node + 1};
        if (node + side < nodes) edges[count++] = (hn_edge){node, node + side};
    }
    hn_status status = hn_set_paths(set, count, edges, 0, nodes - 1, error);
    free(edges);
    return status;
}

hn_status hn_sized_set(hn_set **set, const char *name, size_t size, size_t k, hn_error *error) {
    if (hn_is(name, "top-k")) return hn_set_top_k(set, size, k ? k : (size + 3) / 4, error);
    if (k) return HN_FAIL(error, HN_BAD_OPTION, "k is for top-k, not for %s", name);
    if (hn_is(name, "simplex")) return hn_set_simplex(set, size, error);
    if (hn_is(name, "ball")) return hn_set_ball(set, size, 1, NULL, error);
    if (hn_is(name, "box")) return make_cube(set, size, error);
    if (hn_is(name, "l1-ball")) return hn_set_l1_ball(set, size, 1, error);
    if (hn_is(name, "ranking")) return hn_set_ranking(set, size, error);
    if (size > MAX_SIDE) {
        return HN_FAIL(error, HN_BAD_OPTION, "size is %zu, but for %s it is a side, of at most %d",
                       size, name, MAX_SIDE);
    }
    if (hn_is(name, "assignment")) return hn_set_assignment(set, size, size, error);
    return make_grid(set, size, error);
}
