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
        status = run(set, from + row * n, to + row * n, &c.error);
        if (status == HN_BAD_VALUE && batch) hn_error_locate(&c.error, row, HN_NOWHERE);
    }
    return end_call(&c, status) ? Py_NewRef(out) : NULL;
}

FUNCTION(set_argmax, 2) { return map_rows(hn_set_argmax, args, "scores"); }

FUNCTION(set_project, 2) { return map_rows(hn_set_project, args, "point"); }

PyMethodDef set_functions[] = {ENTRY(simplex),    ENTRY(ball),        ENTRY(box), ENTRY(set_dim),
                               ENTRY(set_argmax), ENTRY(set_project), {0}};
