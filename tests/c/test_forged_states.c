/* A checksum stops accidents only. Whatever numbers a state with a valid one holds, using it must
 * end, and stay within its memory; the sanitizers watch for the rest. */
#include "support.h"

#include "base/hash.h"

enum { DIM = 3, ROUNDS = 12, HEADER = 40, CHECKSUM = 8 };

static const double row[DIM] = {1, 2, 4};
static hn_set *simplex, *box;

/* Plays some rounds, from `from` or else afresh, and saves the result if asked. */
typedef hn_status use(const hn_bytes *from, hn_bytes *saved);

static hn_status use_learner(const hn_bytes *from, hn_bytes *saved) {
    hn_learner *learner;
    HN_TRY(from ? hn_learner_load(&learner, simplex, from->data, from->size, NULL)
                : hn_learner_new(&learner, simplex, NULL, NULL));
    for (size_t t = 0; t < ROUNDS; t++) hn_learner_update(learner, row, NULL);
    hn_learner_ledger(learner, &(hn_ledger){0}, NULL);
    hn_status status = saved ? hn_learner_save(learner, saved, NULL) : HN_OK;
    hn_learner_free(learner);
    return status;
}

static hn_status use_combiner(const hn_bytes *from, hn_bytes *saved) {
    hn_combiner *combiner;
    HN_TRY(from ? hn_combiner_load(&combiner, from->data, from->size, NULL)
                : hn_combiner_new(&combiner, DIM, NULL, NULL, NULL));
    for (size_t t = 0; t < ROUNDS; t++) hn_combiner_update(combiner, row, 3, NULL, NULL, NULL);
    hn_combiner_summarize(combiner);
    hn_status status = saved ? hn_combiner_save(combiner, saved, NULL) : HN_OK;
    hn_combiner_free(combiner);
    return status;
}

static hn_status use_tuner(const hn_bytes *from, hn_bytes *saved) {
    hn_tuner *tuner;
    HN_TRY(from ? hn_tuner_load(&tuner, box, from->data, from->size, NULL)
                : hn_tuner_new(&tuner, box, NULL, NULL, NULL));
    double a[DIM], b[DIM];
    uint64_t trial;
    for (size_t t = 0; t < ROUNDS && hn_tuner_ask(tuner, &trial, a, b, NULL) == HN_OK; t++) {
        hn_tuner_tell(tuner, trial, a[0] * a[1], b[0] * b[1], NULL, NULL);
    }
    hn_status status = saved ? hn_tuner_save(tuner, saved, NULL) : HN_OK;
    hn_tuner_free(tuner);
    return status;
}

/* Returns how many of the forgeries loaded. */
static size_t forge_word(use *object, hn_bytes *saved, size_t at) {
    static const double forgeries[] = {NAN, -1e300, INFINITY, 1e300};
    size_t loaded = 0, body = saved->size - CHECKSUM;
    uint64_t original;
    memcpy(&original, saved->data + at, sizeof original);
    for (size_t i = 0; i < sizeof forgeries / sizeof *forgeries; i++) {
        memcpy(saved->data + at, &forgeries[i], sizeof original);
        memcpy(saved->data + body, &(uint64_t){hn_hash(0, saved->data, body)}, CHECKSUM);
        hn_status status = object(saved, NULL);
        assert_in_range(status, HN_OK, HN_BAD_STATE);
        loaded += status == HN_OK;
    }
    memcpy(saved->data + at, &original, sizeof original);
    return loaded;
}

static void any_number_in_any_field_is_survived(void **state) {
    static use *const objects[] = {use_learner, use_combiner, use_tuner};
    for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) {
        hn_bytes saved;
        size_t loaded = 0;
        assert_ok(objects[i](NULL, &saved));
        for (size_t at = HEADER; at < saved.size - CHECKSUM;) {
            uint64_t size;
            at += saved.data[at] + 2U;
            memcpy(&size, saved.data + at, sizeof size);
            at += sizeof size;
            for (size_t word = 0; word + 8 <= size; word += 8) {
                loaded += forge_word(objects[i], &saved, at + word);
            }
            at += size;
        }
        assert_true(loaded > 0);
        hn_bytes_free(&saved);
    }
}

int main(void) {
    if (hn_set_simplex(&simplex, DIM, NULL)) return 1;
    if (hn_set_box(&box, DIM, (double[DIM]){0}, row, NULL)) return 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_number_in_any_field_is_survived)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hn_set_free(simplex);
    hn_set_free(box);
    return failures;
}
