/* Pairs of a row and a column. The solver places each member of the smaller side. */
#include "set/discrete.h"

typedef struct {
    hn_set base;
    size_t few, many; /* the sizes of the two sides */
    bool transposed;  /* the few are the columns */
} assignment;

typedef struct {
    double *solver, *scores;
    uint32_t *pairs;
} workspace;

static size_t solver_room(const assignment *a) { return 6 * (a->many + HN_BLOCK); }

static workspace divide(const assignment *a, double *work) {
    double *scores = work + solver_room(a);
    return (workspace){work, scores, (uint32_t *)(scores + a->base.dim)};
}

static size_t coordinate(const assignment *a, size_t one, size_t other) {
    return a->transposed ? other * a->few + one : one * a->many + other;
}

/* `scores` has a row for each of the few. Writes the coordinates of the best pairs. */
static hn_status solve(const assignment *a, const double *scores, uint32_t *pairs, double *work,
                       hn_error *error) {
    enum { ROWS_PER_POLL = 32 };
    for (size_t placed = 0; placed < a->few; placed += ROWS_PER_POLL) {
        HN_TRY(hn_poll_if_large(&a->base, error));
        size_t rows = a->few - placed < ROWS_PER_POLL ? a->few : placed + ROWS_PER_POLL;
        if (hn_kernel->assign(scores, placed, rows, a->many, pairs, work)) continue;
        if (hn_kernel->find(scores, a->base.dim, -INFINITY) == a->base.dim) {
            return HN_FAIL(error, HN_BAD_VALUE, "the scores are too large to add up");
        }
        return HN_FAIL(error, HN_BAD_VALUE, "scores of -inf leave no way to give every %s a %s",
                       a->transposed ? "column" : "row", a->transposed ? "row" : "column");
    }
    for (size_t one = 0; one < a->few; one++) pairs[one] = (uint32_t)coordinate(a, one, pairs[one]);
    return HN_OK;
}

static hn_status argmax(const hn_set *set, const double *scores, double *point, void *work,
                        hn_error *error) {
    const assignment *a = (const assignment *)set;
    workspace w = divide(a, work);
    for (size_t one = 0; a->transposed && one < a->few; one++) {
        double *row = w.scores + one * a->many;
        for (size_t other = 0; other < a->many; other++) row[other] = scores[other * a->few + one];
    }
    HN_TRY(solve(a, a->transposed ? w.scores : scores, w.pairs, w.solver, error));
    hn_write_ones(point, set->dim, w.pairs, a->few);
    return HN_OK;
}

static hn_status argmax_block(const hn_set *set, const hn_draws *draws,
                              hn_vertex vertices[HN_BLOCK], void *work, hn_error *error) {
    const assignment *a = (const assignment *)set;
    workspace w = divide(a, work);
    for (size_t lane = 0; lane < HN_BLOCK; lane++) {
        for (size_t one = 0; one < a->few; one++) {
            double *row = w.scores + one * a->many;
            for (size_t other = 0; other < a->many; other++) {
                row[other] = hn_perturbed(draws, coordinate(a, one, other), lane);
            }
        }
        HN_TRY(solve(a, w.scores, vertices[lane].index, w.solver, error));
        hn_vertex_of_ones(&vertices[lane], a->few);
    }
    return HN_OK;
}

static const hn_set_type type = {
    .name = "assignment", .masks = true, .argmax = argmax, .argmax_block = argmax_block};

hn_status hn_set_assignment(hn_set **set, size_t rows, size_t cols, hn_error *error) {
    *set = NULL;
    if (rows < 1 || cols < 1 || rows > HN_MAX_DIM / cols) {
        return HN_FAIL(error, HN_BAD_VALUE,
                       "%zu rows and %zu columns must make from 1 to %d possible pairs", rows, cols,
                       HN_MAX_DIM);
    }
    HN_TRY(hn_set_new(set, &type, sizeof(assignment), rows * cols, error));
    assignment *a = (assignment *)*set;
    a->transposed = rows > cols;
    a->few = a->transposed ? cols : rows;
    a->many = a->transposed ? rows : cols;
    hn_size_by_ones(*set, a->few);
    a->base.work_size = (solver_room(a) + rows * cols) * sizeof(double) + a->few * sizeof(uint32_t);
    a->base.log_vertices = 0;
    for (size_t i = 0; i < a->few; i++) a->base.log_vertices += log((double)(a->many - i));
    hn_set_describe(*set, &(uint64_t){rows}, sizeof(uint64_t));
    return HN_OK;
}
