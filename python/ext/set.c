#include "binding.h"

static void free_set(void *set) { hn_set_free(set); }

const kind set_kind = {"decision set", free_set, .shared = true};

static PyObject *made(hn_status status, hn_set *const *set, const hn_error *error) {
    return succeeded(status, error) ? new_handle(&set_kind, *set) : NULL;
}

FUNCTION(simplex, 1) {
    uint64_t n;
    hn_set *set;
    hn_error error;
    if (!read_count(args[0], "n", &n)) return NULL;
    return made(hn_set_simplex(&set, n, &error), &set, &error);
}

FUNCTION(ball, 3) {
    uint64_t n;
    if (!read_count(args[0], "n", &n)) return NULL;
    OWNED radius = read_array(args[1], "radius", 0, 0, ANY_LENGTH);
    OWNED center = radius && args[2] != Py_None ? read_array(args[2], "center", 1, 1, n) : NULL;
    if (!radius || PyErr_Occurred()) return NULL;
    hn_set *set;
    hn_error error;
    return made(hn_set_ball(&set, n, *doubles(radius), doubles(center), &error), &set, &error);
}

FUNCTION(box, 2) {
    OWNED lower = read_array(args[0], "lower", 1, 1, ANY_LENGTH);
    OWNED upper = lower ? read_array(args[1], "upper", 1, 1, entries(lower)) : NULL;
    if (!upper) return NULL;
    hn_set *set;
    hn_error error;
    return made(hn_set_box(&set, entries(lower), doubles(lower), doubles(upper), &error), &set,
                &error);
}

FUNCTION(l1_ball, 2) {
    uint64_t n;
    if (!read_count(args[0], "n", &n)) return NULL;
    OWNED radius = read_array(args[1], "radius", 0, 0, ANY_LENGTH);
    hn_set *set;
    hn_error error;
    return radius ? made(hn_set_l1_ball(&set, n, *doubles(radius), &error), &set, &error) : NULL;
}

FUNCTION(top_k, 2) {
    uint64_t n, k;
    hn_set *set;
    hn_error error;
    if (!read_count(args[0], "n", &n) || !read_count(args[1], "k", &k)) return NULL;
    return made(hn_set_top_k(&set, n, k, &error), &set, &error);
}

FUNCTION(ranking, 1) {
    uint64_t n;
    hn_set *set;
    hn_error error;
    if (!read_count(args[0], "n", &n)) return NULL;
    return made(hn_set_ranking(&set, n, &error), &set, &error);
}

FUNCTION(assignment, 2) {
    uint64_t rows, cols;
    hn_set *set;
    hn_error error;
    if (!read_count(args[0], "rows", &rows) || !read_count(args[1], "cols", &cols)) return NULL;
    return made(hn_set_assignment(&set, rows, cols, &error), &set, &error);
}

/* (each edge's two node numbers in turn, source, target) */
FUNCTION(paths, 3) {
    uint64_t source, target;
    if (!read_count(args[1], "source", &source) || !read_count(args[2], "target", &target)) {
        return NULL;
    }
    OWNED ends = PyArray_FROM_OTF(args[0], NPY_UINTP, NPY_ARRAY_IN_ARRAY);
    if (!ends) return NULL;
    const hn_edge *edges = PyArray_DATA((PyArrayObject *)ends);
    hn_set *set;
    hn_error error;
    return made(hn_set_paths(&set, entries(ends) / 2, edges, source, target, &error), &set, &error);
}

typedef struct {
    PyObject *argmax, *project;
    size_t n;
} callables;

static hn_status call_argmax(void *context, const double *in, double *out, hn_error *error) {
    const callables *c = context;
    return call_back(c->argmax, "the result of argmax", in, c->n, out, c->n, error);
}

static hn_status call_project(void *context, const double *in, double *out, hn_error *error) {
    const callables *c = context;
    return call_back(c->project, "the result of project", in, c->n, out, c->n, error);
}

static void release_callables(void *context) {
    callables *c = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF(c->argmax);
    Py_DECREF(c->project);
    PyMem_Free(c);
    PyGILState_Release(gil);
}

/* (n, argmax, project or None, diameter) */
FUNCTION(oracle, 4) {
    uint64_t n;
    if (!read_count(args[0], "n", &n)) return NULL;
    OWNED diameter = read_array(args[3], "diameter", 0, 0, ANY_LENGTH);
    if (!diameter) return NULL;
    callables *context = PyMem_Malloc(sizeof *context);
    if (!context) return PyErr_NoMemory();
    *context = (callables){Py_NewRef(args[1]), Py_NewRef(args[2]), n};
    hn_oracle functions = {.argmax = call_argmax,
                           .project = args[2] == Py_None ? NULL : call_project,
                           .context = context,
                           .release = release_callables,
                           .diameter = *doubles(diameter)};
    hn_set *set;
    hn_error error;
    return made(hn_set_oracle(&set, n, &functions, &error), &set, &error);
}

FUNCTION(set_dim, 1) {
    const hn_set *set = handle_object(args[0], &set_kind);
    return set ? PyLong_FromSize_t(hn_set_dim(set)) : NULL;
}

typedef hn_status operation(const hn_set *, const double *, double *, hn_error *);

static PyObject *map_rows(operation *run, PyObject *const *args, const char *name) {
    const hn_set *set = handle_object(args[0], &set_kind);
    if (!set) return NULL;
    size_t n = hn_set_dim(set);
    OWNED in = read_array(args[1], name, 1, 2, n);
    if (!in) return NULL;
    bool batch = PyArray_NDIM((PyArrayObject *)in) == 2;
    size_t rows = batch ? extent(in, 0) : 1;
    OWNED out = batch ? new_matrix(rows, n) : new_vector(n);
    if (!out) return NULL;
    const double *from = doubles(in);
    double *to = doubles(out);
    call c;
    if (!begin_call(&c, args[0], 4 * rows * n)) return NULL;
    hn_status status = HN_OK;
    for (size_t row = 0; row < rows && status == HN_OK; row++) {
        bool due = row > 0 && (n >= 1024 || row % 256 == 0);
        status = due && interrupted() ? HN_INTERRUPTED
                                      : run(set, from + row * n, to + row * n, &c.error);
        if (status == HN_BAD_VALUE && batch) hn_error_locate(&c.error, row, HN_NOWHERE);
    }
    return end_call(&c, status) ? Py_NewRef(out) : NULL;
}

FUNCTION(set_argmax, 2) { return map_rows(hn_set_argmax, args, "scores"); }

FUNCTION(set_project, 2) { return map_rows(hn_set_project, args, "point"); }

FUNCTION(set_choice, 2) {
    const hn_set *set = handle_object(args[0], &set_kind);
    OWNED decision = set ? read_array(args[1], "decision", 1, 1, hn_set_dim(set)) : NULL;
    if (!decision) return NULL;
    OWNED chosen = PyArray_SimpleNew(1, (npy_intp[]){(npy_intp)entries(decision)}, NPY_UINTP);
    if (!chosen) return NULL;
    size_t count, *indices = PyArray_DATA((PyArrayObject *)chosen);
    const double *weights = doubles(decision);
    call c;
    if (!begin_call(&c, args[0], 4 * entries(decision))) return NULL;
    if (!end_call(&c, hn_set_choice(set, weights, indices, &count, &c.error))) return NULL;
    OWNED filled = PySequence_GetSlice(chosen, 0, (Py_ssize_t)count);
    return filled ? PyArray_ToList((PyArrayObject *)filled) : NULL;
}

PyMethodDef set_functions[] = {ENTRY(simplex),    ENTRY(ball),
                               ENTRY(box),        ENTRY(l1_ball),
                               ENTRY(top_k),      ENTRY(ranking),
                               ENTRY(assignment), ENTRY(paths),
                               ENTRY(oracle),     ENTRY(set_dim),
                               ENTRY(set_argmax), ENTRY(set_project),
                               ENTRY(set_choice), {0}};
