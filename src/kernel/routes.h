/* The best routes of an acyclic graph, for a block of draws at once. Signs do not matter here. */
#ifndef HN_KERNEL_ROUTES_H
#define HN_KERNEL_ROUTES_H

#include "kernel/vec.h"

static void best_arcs(const hn_draws *given, const hn_graph *shared, double *best, double *arcs) {
    const hn_draws draws = *given; /* copies, which the stores below cannot alias */
    const hn_graph graph = *shared;
    block_store(best + (size_t)graph.target * HN_BLOCK, (block){0});
    for (size_t node = graph.target; node-- > 0;) {
        block top, taken = {0};
        UNROLLED for (size_t part = 0; part < PARTS; part++) top.part[part] = vsplat(-INFINITY);
        for (uint32_t a = graph.first[node]; a < graph.first[node + 1]; a++) {
            const double *onward = best + (size_t)graph.arcs[a].head * HN_BLOCK;
            mask index = (mask)vsplat(a);
            UNROLLED for (size_t part = 0; part < PARTS; part++) {
                vec score =
                    vperturbed(&draws, graph.arcs[a].edge, part) + vload(onward + part * LANES);
                /* Indices only grow, so the latest improvement is also the largest. */
                taken.part[part] = vmax(taken.part[part], (vec)(index & (score > top.part[part])));
                top.part[part] = vmax(score, top.part[part]);
            }
        }
        block_store(best + node * HN_BLOCK, top);
        block_store(arcs + node * HN_BLOCK, taken);
    }
}

#endif
