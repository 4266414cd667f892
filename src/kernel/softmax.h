#ifndef HN_KERNEL_SOFTMAX_H
#define HN_KERNEL_SOFTMAX_H

#include "kernel/vec.h"

static double softmax(const double *x, size_t n, double top, double scale, double *weights) {
    block terms = {0};
    EACH_VECTOR(n, {
        vec term = vexp((vread(x + i, count, -INFINITY) - top) * scale);
        if (weights) vwrite(weights + i, count, term);
        block_push(&terms, term, vsplat(1));
    });
    double total = block_sum(terms), share = 1 / total;
    if (weights) EACH_VECTOR(n, vwrite(weights + i, count, vread(weights + i, count, 0) * share););
    return total;
}

#endif
