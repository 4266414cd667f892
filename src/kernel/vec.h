/* What kernels are written in: loops, loads, sums and exp on the widest vector there is. */
#ifndef HN_KERNEL_VEC_H
#define HN_KERNEL_VEC_H

#include "kernel/isa.h"
#include "kernel/kernel.h"

#include <string.h>

/* The vectors that make up one block of eight lanes. */
enum { PARTS = HN_BLOCK / LANES };

#define UNROLLED _Pragma("GCC unroll 16")

/* Runs the body for each vector of an array: `i` is its start, and `count` its entries. The body is
 * compiled twice, so that whole vectors pay nothing for the last, partial one. */
#define EACH_VECTOR(n, ...)                                                                        \
    do {                                                                                           \
        size_t i = 0;                                                                              \
        _Pragma("GCC unroll 2") for (; i + LANES <= (n); i += LANES) {                             \
            const size_t count = LANES;                                                            \
            __VA_ARGS__                                                                            \
        }                                                                                          \
        if (i < (n)) {                                                                             \
            const size_t count = (n) % LANES;                                                      \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    } while (0)

/* Subtracting zero keeps the sign of a zero. */
INLINE vec vsplat(double x) { return x - (vec){0}; }
INLINE floats floats_splat(float x) { return x - (floats){0}; }

INLINE vec vselect(mask m, vec yes, vec no) { return (vec)(((mask)yes & m) | ((mask)no & ~m)); }

INLINE vec vload(const double *p) {
    vec v;
    memcpy(&v, p, sizeof v);
    return v;
}

INLINE void vstore(double *p, vec v) { memcpy(p, &v, sizeof v); }

INLINE vec vread(const double *p, size_t count, double fill) {
    return count == LANES ? vload(p) : vhead(p, count, fill);
}

INLINE void vwrite(double *p, size_t count, vec v) {
    if (count == LANES) {
        vstore(p, v);
        return;
    }
    UNROLLED for (size_t lane = 0; lane < LANES - 1; lane++) {
        if (lane < count) p[lane] = v[lane];
    }
}

/* The first `count` lanes, and then zeros. */
INLINE vec vfirst(size_t count, vec v) {
    static const double lanes[HN_BLOCK] = {0, 1, 2, 3, 4, 5, 6, 7};
    return count == LANES ? v : (vec)((mask)v & (vload(lanes) < (double)count));
}

INLINE double vlargest(vec v) {
    double top = v[0];
    UNROLLED for (int lane = 1; lane < LANES; lane++) top = v[lane] > top ? v[lane] : top;
    return top;
}

/* Eight lanes, however wide the vectors are. A sum that goes through one has one order. */
typedef struct {
    vec part[PARTS];
} block;

INLINE block block_load(const double *p) {
    block b;
    UNROLLED for (size_t part = 0; part < PARTS; part++) b.part[part] = vload(p + part * LANES);
    return b;
}

INLINE void block_store(double *p, block b) {
    UNROLLED for (size_t part = 0; part < PARTS; part++) vstore(p + part * LANES, b.part[part]);
}

/* Adds a * b for the next vector of an array. The parts rotate, so entry i always meets the same
 * running sum, number i % 8; block_sum does not depend on the rotation. */
INLINE void block_push(block *sums, vec a, vec b) {
    vec first = vfma(a, b, sums->part[0]);
    UNROLLED for (int part = 1; part < PARTS; part++) sums->part[part - 1] = sums->part[part];
    sums->part[PARTS - 1] = first;
}

INLINE double block_sum(block b) {
    UNROLLED for (int half = PARTS / 2; half > 0; half /= 2) {
        UNROLLED for (int part = 0; part < half; part++) b.part[part] += b.part[part + half];
    }
    double lanes[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) lanes[lane] = b.part[0][lane];
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED for (int lane = 0; lane < half; lane++) lanes[lane] += lanes[lane + half];
    }
    return lanes[0];
}

/* Part `part` of score i in a block of draws. */
INLINE vec vperturbed(const hn_draws *draws, size_t i, size_t part) {
    vec noise = vwiden(draws->noise + i * HN_BLOCK + part * LANES);
    return vfma(vsplat(draws->eta), noise, vsplat(draws->scores[i]));
}

/* Adding this rounds to an integer, which is then in the low bits. */
#define ROUNDER 0x1.8p52

/* exp(x) for x below 709, within 2 ulp. It gives 0 where the result would be subnormal. */
INLINE vec vexp(vec x) {
    /* Interpolates (exp(r) - 1 - r) / r^2 at Chebyshev points of |r| <= ln(2) / 2. */
    static const double terms[] = {0.5000000000000001,     0.16666666666666669,
                                   0.04166666666662413,    0.008333333333330062,
                                   0.0013888888917213717,  0.00019841269863053618,
                                   2.4801521295954376e-05, 2.7557268459997064e-06,
                                   2.7620088445409746e-07, 2.510038549551032e-08};
    vec rounded = vfma(x, vsplat(M_LOG2E), vsplat(ROUNDER)), twos = rounded - ROUNDER;
    vec r = vfma(twos, vsplat(-0x1.62e42fefa39efp-1), x);
    r = vfma(twos, vsplat(-0x1.abc9e3b39803fp-56), r);
    /* Odd and even terms apart, which halves the chain of dependent steps. */
    vec square = r * r, even = vsplat(terms[8]), odd = vsplat(terms[9]);
    UNROLLED for (int k = 6; k >= 0; k -= 2) {
        even = vfma(even, square, vsplat(terms[k]));
        odd = vfma(odd, square, vsplat(terms[k + 1]));
    }
    vec power = vfma(vfma(odd, r, even), square, r) + 1;
    return (vec)(((wide)power + ((wide)rounded << 52)) & (wide)(x > -708.0));
}

#endif
