/* Kernels for plain arithmetic on arrays. */
#ifndef HN_KERNEL_ARRAYS_H
#define HN_KERNEL_ARRAYS_H

#include "kernel/vec.h"

INLINE mask is_nan(vec v) {
    vec same = v;
    return v != same;
}

static hn_range range(const double *x, size_t n) {
    vec low = vsplat(INFINITY), high = vsplat(-INFINITY);
    mask bad = {0};
    EACH_VECTOR(n, {
        vec v = vread(x + i, count, x[i]);
        low = vmin(low, v);
        high = vmax(high, v);
        bad |= is_nan(v);
    });
    /* Adding zero makes the result the same whichever of 0 and -0 came first. */
    return vbits(bad) ? (hn_range){NAN, NAN} : (hn_range){0 - vlargest(-low), vlargest(high) + 0};
}

static double largest(const double *x, size_t n) {
    vec high = vsplat(-INFINITY), other = high;
    mask bad = {0};
    EACH_VECTOR(n, {
        vec v = vread(x + i, count, -INFINITY), raised = vmax(high, v);
        high = other; /* two maxima in turn, so that neither waits for the other */
        other = raised;
        bad |= is_nan(v);
    });
    return vbits(bad) ? NAN : vlargest(vmax(high, other)) + 0;
}

static size_t find(const double *x, size_t n, double value) {
    EACH_VECTOR(n, {
        unsigned equal = vbits(vread(x + i, count, NAN) == value);
        if (equal) return i + (size_t)__builtin_ctz(equal);
    });
    return n;
}

static double sum(const double *x, size_t n) {
    block total = {0};
    EACH_VECTOR(n, block_add(&total, vread(x + i, count, 0)););
    return block_sum(total);
}

static double dot(const double *x, const double *y, size_t n) {
    block total = {0};
    EACH_VECTOR(n, block_push(&total, vread(x + i, count, 0), vread(y + i, count, 0)););
    return block_sum(total);
}

static void blend(double *out, double a, const double *x, double b, const double *y, size_t n) {
    EACH_VECTOR(n, {
        vec scaled = a * vread(x + i, count, 0);
        vwrite(out + i, count, vfma(vsplat(b), vread(y + i, count, 0), scaled));
    });
}

static hn_cost_sums reduce_cost(const double *cost, double factor, double shift,
                                const double *decision, double *reduced, size_t n) {
    block paid = {0}, total = {0}, squares = {0};
    EACH_VECTOR(n, {
        vec v = vfirst(count, factor * vread(cost + i, count, 0) - shift);
        vwrite(reduced + i, count, v);
        block_push(&paid, v, vread(decision + i, count, 0));
        block_add(&total, v);
        block_push(&squares, v, v);
    });
    return (hn_cost_sums){block_sum(paid), block_sum(total), block_sum(squares)};
}

static void accumulate(double *totals, double *dropped, const double *x, size_t n) {
    EACH_VECTOR(n, {
        vec total = vread(totals + i, count, 0), term = vread(x + i, count, 0);
        vec next = total + term, taken = next - total;
        vec lost = (total - (next - taken)) + (term - taken);
        vwrite(dropped + i, count, vread(dropped + i, count, 0) + lost);
        vwrite(totals + i, count, next);
    });
}

#endif
