/* Counter-based random numbers: Philox4x32 (Salmon et al. 2011). A draw is a pure function of the
 * seed and of what it is for, so it is the same on any thread and after any resume. */
#ifndef HN_KERNEL_RANDOM_H
#define HN_KERNEL_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Seven rounds are the fewest that pass BigCrush in the paper's tests. */
enum { HN_PHILOX_ROUNDS = 7 };
#define HN_PHILOX_M0 0xD2511F53U
#define HN_PHILOX_M1 0xCD9E8D57U
#define HN_PHILOX_W0 0x9E3779B9U
#define HN_PHILOX_W1 0xBB67AE85U

/* A stream, such as (hn_random){.seed = seed, .round = t}. Derive further seeds with hn_mix. */
typedef struct {
    uint64_t seed;  /* Philox's key */
    uint64_t round; /* the upper half of its counter */
    uint64_t drawn; /* the lower half, which each draw advances */
} hn_random;

void hn_philox(uint32_t counter[4], uint64_t key, int rounds);

uint64_t hn_random_bits(hn_random *random);
double hn_random_uniform(hn_random *random); /* strictly between 0 and 1 */
double hn_random_normal(hn_random *random);
size_t hn_random_below(hn_random *random, size_t bound);

#endif
