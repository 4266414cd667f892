/* Loads any bytes as each kind of state, under a mended envelope so that the fields are reached.
 * What loads must then play a round and be saved again. */
#include "base/hash.h"

#include <hannan/hannan.h>

#include <stdlib.h>

enum { WIDTH = 4, SIZE_AT = 16, LEAST_SIZE = 48, MUCH = 100 };

static const double row[WIDTH] = {1, 1.1, 0.9, 1};

/* A state may rightly ask for so many samples, or so long a delay, that it is slow to load. */
static bool asks_much(const uint8_t *data, size_t size, const char *field) {
    size_t header = strlen(field) + sizeof(uint64_t);
    for (const uint8_t *at = data;
         (at = memmem(at, size - (size_t)(at - data), field, strlen(field))); at++) {
        uint64_t count = 0;
        if ((size_t)(at - data) + header + sizeof count <= size)
            memcpy(&count, at + header, sizeof count);
        if (count > MUCH) return true;
    }
    return false;
}

static void use_series(hn_series *s) {
    size_t index;
    hn_bytes saved;
    hn_rows rows = {1, &index, &(int64_t){1712707200000000}, row, row};
    if (hn_series_find(s, "", &index, NULL) != HN_OK || hn_series_feed(s, &rows, NULL) != HN_OK) {
        return;
    }
    hn_series_ledger(s, HN_POOLED, &(hn_ledger){0}, NULL);
    hn_series_summarize(s, HN_POOLED, &(hn_combiner_summary){0}, NULL, NULL);
    if (hn_series_save(s, &saved, NULL) == HN_OK) hn_bytes_free(&saved);
}

static void load_series(hn_series_kind kind, const hn_set *set, const void *data, size_t size) {
    static const char *const names[WIDTH] = {"air", "rail", "road", "sea"};
    hn_names columns = {names, WIDTH};
    hn_series *s;
    if (hn_series_open(&s, kind, NULL, data, size, NULL) != HN_OK) return;
    hn_status status =
        kind == HN_LEARNERS
            ? hn_series_start_learners(s, columns, &(hn_named_set){set, columns}, NULL, NULL)
            : hn_series_start_combiners(s, columns, NULL, NULL, NULL, NULL);
    if (status == HN_OK) use_series(s);
    hn_series_free(s);
}

static void load_models(const hn_set *set, const void *data, size_t size) {
    hn_learner *learner;
    if (hn_learner_load(&learner, set, data, size, NULL) == HN_OK) {
        hn_learner_update(learner, row, NULL);
        hn_learner_ledger(learner, &(hn_ledger){0}, NULL);
    }
    hn_learner_free(learner);
    hn_combiner *combiner;
    if (hn_combiner_load(&combiner, data, size, NULL) == HN_OK &&
        hn_combiner_forecasters(combiner) <= WIDTH) {
        for (size_t i = 0; i < 3; i++) hn_combiner_update(combiner, row, 1, NULL, NULL, NULL);
        hn_combiner_summarize(combiner);
    }
    hn_combiner_free(combiner);
}

static void load_tuner(const void *data, size_t size) {
    hn_tuner *tuner;
    if (hn_tuner_load(&tuner, NULL, data, size, NULL) != HN_OK) return;
    double a[WIDTH], b[WIDTH];
    uint64_t trial;
    for (size_t i = 0; i < 8 && hn_tuner_dim(tuner) <= WIDTH; i++) {
        if (hn_tuner_ask(tuner, &trial, a, b, NULL) != HN_OK) break;
        hn_tuner_tell(tuner, trial, a[0], b[0], NULL, NULL);
        hn_tuner_best(tuner, a, NULL);
    }
    hn_tuner_free(tuner);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (asks_much(data, size, "samplesu") || asks_much(data, size, "delayu")) return -1;
    unsigned char *mended = size >= LEAST_SIZE ? malloc(size) : NULL;
    hn_set *set = NULL;
    if (mended && hn_set_simplex(&set, WIDTH, NULL) == HN_OK) {
        memcpy(mended, data, size);
        memcpy(mended + SIZE_AT, &(uint64_t){size}, sizeof(uint64_t));
        uint64_t checksum = hn_hash(0, mended, size - sizeof checksum);
        memcpy(mended + size - sizeof checksum, &checksum, sizeof checksum);
        load_series(HN_LEARNERS, set, mended, size);
        load_series(HN_COMBINERS, set, mended, size);
        load_models(set, mended, size);
        load_tuner(mended, size);
    }
    hn_set_free(set);
    free(mended);
    return 0;
}
