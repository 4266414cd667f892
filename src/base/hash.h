/* One stable 64-bit hash, for checksums, series keys and derived seeds. Saved states depend on it.
 */
#ifndef HN_BASE_HASH_H
#define HN_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "states are stored little-endian");

/* One-to-one in each argument, so a change within one word always changes the result. */
static inline uint64_t hn_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ (hash >> 32)) * 0xBF58476D1CE4E5B9U;
    return hash ^ (hash >> 29);
}

static inline uint64_t hn_hash(uint64_t seed, const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t hash = hn_mix(seed, size), word;
    if (size >= 256) { /* four chains at once, so that none waits for its own last step */
        uint64_t chains[4] = {0, 1, 2, 3};
        for (; size >= sizeof chains; size -= sizeof chains) {
            for (size_t i = 0; i < 4; i++, bytes += sizeof word) {
                memcpy(&word, bytes, sizeof word);
                chains[i] = hn_mix(chains[i], word);
            }
        }
        for (size_t i = 0; i < 4; i++) hash = hn_mix(hash, chains[i]);
    }
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hn_mix(hash, word);
    }
    word = 0;
    if (size) memcpy(&word, bytes, size);
    return hn_mix(hash, word);
}

#endif
