/* Answers a query, one checked row at a time. */
#include "base/field.h"
#include "base/parallel.h"
#include "smoothing/smoothing.h"

#include <string.h>

enum { ENTRIES_PER_POLL = 1 << 14 };

static double *row_of(double *array, size_t row, size_t width) {
    return array ? array + row * width : NULL;
}

static void transpose(double *matrix, size_t n) {
    for (size_t i = 0; matrix && i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            double entry = matrix[i * n + j];
            matrix[i * n + j] = matrix[j * n + i];
            matrix[j * n + i] = entry;
        }
    }
}

hn_status hn_hessian_by_columns(hn_smoothing *smoothing, const hn_job *job, double *hessian,
                                hn_error *error) {
    size_t n = smoothing->set->dim;
    hn_job column = {.scores = job->scores,
                     .vector = smoothing->unit,
                     .top = job->top,
                     .eta = job->eta,
                     .key = job->key,
                     .row = job->row};
    for (size_t i = 0; i < n; i++) {
        if (i % 16 == 15) HN_TRY(hn_poll(error));
        column.hvp = hessian + i * n;
        column.hvp_error = row_of(job->hessian_error, i, n);
        smoothing->unit[i] = 1;
        hn_status status = smoothing->type->evaluate(smoothing, &column, error);
        smoothing->unit[i] = 0;
        HN_TRY(status);
    }
    if (smoothing->options.samples) { /* a sampled Hessian is symmetric only in expectation */
        transpose(hessian, n);
        transpose(job->hessian_error, n);
    }
    return HN_OK;
}

static hn_status answer(hn_smoothing *smoothing, const hn_job *job, double *hessian,
                        hn_error *error) {
    if (job->value || job->gradient || job->hvp) {
        HN_TRY(smoothing->type->evaluate(smoothing, job, error));
    }
    if (!hessian) return HN_OK;
    bool direct = smoothing->type->hessian && !(job->hessian_error && smoothing->options.samples);
    return (direct ? smoothing->type->hessian : hn_hessian_by_columns)(smoothing, job, hessian,
                                                                       error);
}

static void clear_masked(const double *scores, size_t n, double *x) {
    for (size_t i = 0; x && i < n; i++) x[i] = scores[i] == -INFINITY ? 0 : x[i];
}

static void clear_masked_matrix(const double *scores, size_t n, double *matrix) {
    for (size_t i = 0; matrix && i < n; i++) {
        if (scores[i] == -INFINITY) memset(matrix + i * n, 0, n * sizeof *matrix);
        clear_masked(scores, n, matrix + i * n);
    }
}

/* Every derivative along a masked score is 0, where sampling would give noise. */
static hn_status answer_masked(hn_smoothing *smoothing, const hn_job *job, double *hessian,
                               hn_error *error) {
    size_t n = smoothing->set->dim;
    hn_job kept = *job;
    if (job->vector) {
        double *vector = memcpy(smoothing->scratch[2], job->vector, n * sizeof *vector);
        clear_masked(job->scores, n, vector);
        kept.vector = vector;
    }
    HN_TRY(answer(smoothing, &kept, hessian, error));
    double *vectors[] = {job->gradient, job->gradient_error, job->hvp, job->hvp_error};
    for (size_t i = 0; i < HN_LENGTH(vectors); i++) clear_masked(job->scores, n, vectors[i]);
    clear_masked_matrix(job->scores, n, hessian);
    clear_masked_matrix(job->scores, n, job->hessian_error);
    return HN_OK;
}

static hn_status answer_row(hn_smoothing *smoothing, const hn_query *query, size_t row,
                            hn_error *error) {
    size_t n = smoothing->set->dim;
    hn_job job = {.scores = query->scores + row * n,
                  .vector = query->hvp ? query->vector + row * n : NULL,
                  .eta = smoothing->options.eta,
                  .value = row_of(query->value, row, 1),
                  .gradient = row_of(query->gradient, row, n),
                  .hvp = row_of(query->hvp, row, n),
                  .key = query->key,
                  .row = row,
                  .value_error = row_of(query->value_error, row, 1),
                  .gradient_error = row_of(query->gradient_error, row, n),
                  .hvp_error = row_of(query->hvp_error, row, n),
                  .hessian_error = row_of(query->hessian_error, row, n * n)};
    HN_TRY(hn_check_scores(smoothing->set, job.scores, &job.top, error));
    if (job.vector) HN_TRY(hn_check_finite(job.vector, n, "the vector's entry", error));
    if (job.value_error) *job.value_error = 0;
    if (job.gradient_error) memset(job.gradient_error, 0, n * sizeof(double));
    if (job.hvp_error) memset(job.hvp_error, 0, n * sizeof(double));
    double *hessian = row_of(query->hessian, row, n * n);
    if (job.hessian_error) memset(job.hessian_error, 0, n * n * sizeof(double));
    bool masked = smoothing->options.samples && hn_kernel->find(job.scores, n, -INFINITY) < n;
    return (masked ? answer_masked : answer)(smoothing, &job, hessian, error);
}

hn_status hn_smoothing_evaluate(hn_smoothing *smoothing, const hn_query *query, hn_error *error) {
    size_t n = smoothing->set->dim, rows = query->rows ? query->rows : 1, unpolled = 0;
    if (query->hvp && !query->vector) return HN_FAIL(error, HN_BAD_VALUE, "hvp needs a vector");
    if (query->hessian && n > HN_MAX_HESSIAN_DIM) {
        return HN_FAIL(error, HN_BAD_VALUE,
                       "the set has %zu coordinates, but a whole Hessian allows %d: use hvp", n,
                       HN_MAX_HESSIAN_DIM);
    }
    for (size_t row = 0; row < rows; row++, unpolled += n) {
        if (unpolled >= ENTRIES_PER_POLL) {
            HN_TRY(hn_poll(error));
            unpolled = 0;
        }
        hn_status status = answer_row(smoothing, query, row, error);
        if (status == HN_BAD_VALUE && rows > 1) hn_error_locate(error, row, HN_NOWHERE);
        HN_TRY(status);
    }
    return HN_OK;
}
