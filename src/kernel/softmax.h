#ifndef HN_KERNEL_SOFTMAX_H
#define HN_KERNEL_SOFTMAX_H

#include "kernel/vec.h"

static double softmax(const double *x, size_t n, double top, double scale, double *weights) {
    enum { TOGETHER = 4, STRIDE = TOGETHER * LANES };
    block sums = {0};
    size_t done = 0;
    for (; done + STRIDE <= n; done += STRIDE) {
        vec terms[TOGETHER];
        UNROLLED for (size_t j = 0; j < TOGETHER; j++) terms[j] = vload(x + done + j * LANES) - top;
        vexp_together(terms, TOGETHER, scale);
        UNROLLED for (size_t j = 0; j < TOGETHER; j++) {
            if (weights) vstore(weights + done + j * LANES, terms[j]);
            block_add(&sums, terms[j]);
        }
    }
    EACH_VECTOR(n - done, {
        vec term = vread(x + done + i, count, -INFINITY) - top;
        vexp_together(&term, 1, scale);
        if (weights) vwrite(weights + done + i, count, term);
        block_add(&sums, term);
    });
    double total = block_sum(sums), share = 1 / total;
    if (weights) EACH_VECTOR(n, vwrite(weights + i, count, vread(weights + i, count, 0) * share););
    return total;
}

#endif
