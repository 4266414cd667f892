#include "callbacks.h"

static void free_smoothing(void *smoothing) { hn_smoothing_free(smoothing); }

const kind smoothing_kind = {"smoothing", free_smoothing};

/* (set, options, regularizer) */
FUNCTION(smoothing_new, 3) {
    const hn_set *set = handle_object(args[0], &set_kind);
    hn_smoothing_options options = {0};
    if (!set || !read_options(args[1], hn_smoothing_option_fields(), &options)) return NULL;
    hn_regularizer own;
    if (!read_regularizer(args[2], &own, &options.regularizer)) return NULL;
    hn_smoothing *smoothing;
    call c;
    if (!begin_call(&c, NULL, hn_set_dim(set))) return NULL;
    if (!end_call(&c, hn_smoothing_new(&smoothing, set, &options, &c.error))) return NULL;
    return new_handle(&smoothing_kind, smoothing);
}

FUNCTION(smoothing_dim, 1) {
    const hn_smoothing *smoothing = handle_object(args[0], &smoothing_kind);
    return smoothing ? PyLong_FromSize_t(hn_smoothing_dim(smoothing)) : NULL;
}

FUNCTION(smoothing_smoothness, 1) {
    const hn_smoothing *smoothing = handle_object(args[0], &smoothing_kind);
    if (!smoothing) return NULL;
    hn_smoothness smoothness = hn_smoothing_smoothness(smoothing);
    return write_record(hn_smoothness_fields(), &smoothness);
}

FUNCTION(smoothing_best_eta, 2) {
    const hn_smoothing *smoothing = handle_object(args[0], &smoothing_kind);
    double squares = smoothing ? PyFloat_AsDouble(args[1]) : 0;
    return PyErr_Occurred() ? NULL : PyFloat_FromDouble(hn_smoothing_best_eta(smoothing, squares));
}

FUNCTION(smoothing_bound, 3) {
    const hn_smoothing *smoothing = handle_object(args[0], &smoothing_kind);
    double eta = smoothing ? PyFloat_AsDouble(args[1]) : 0;
    double squares = PyErr_Occurred() ? 0 : PyFloat_AsDouble(args[2]);
    return PyErr_Occurred() ? NULL
                            : PyFloat_FromDouble(hn_smoothing_bound(smoothing, eta, squares));
}

/* The outputs of hn_query, as bits of `wanted`, with the axes that each adds to a row. */
enum { OUTPUTS = 8, HVP = 1 << 2, HESSIAN = 1 << 3 };
static const int added_axes[OUTPUTS] = {0, 1, 1, 2, 0, 1, 1, 2};

static PyObject *new_output(PyObject *scores, int added) {
    int axes = PyArray_NDIM((PyArrayObject *)scores);
    npy_intp n = (npy_intp)extent(scores, axes - 1);
    npy_intp shape[] = {(npy_intp)extent(scores, 0), n, n};
    return PyArray_SimpleNew(axes - 1 + added, shape + 2 - axes, NPY_DOUBLE);
}

static bool answer(PyObject *handle, hn_smoothing *smoothing, const hn_query *query) {
    if (query->rows == 0) return true;
    size_t n = hn_smoothing_dim(smoothing), samples = hn_smoothing_smoothness(smoothing).samples;
    size_t work = samples || query->hessian ? LONG_CALL : 2 * query->rows * (n + 100);
    call c;
    return begin_call(&c, handle, work) &&
           end_call(&c, hn_smoothing_evaluate(smoothing, query, &c.error));
}

/* (handle, wanted, scores, vector, key): the one output wanted, or a tuple of several. */
FUNCTION(smoothing_evaluate, 5) {
    hn_smoothing *smoothing = handle_object(args[0], &smoothing_kind);
    uint64_t wanted;
    hn_query query = {0};
    if (!smoothing || !read_count(args[1], "wanted", &wanted)) return NULL;
    if (!read_count(args[4], "key", &query.key)) return NULL;
    size_t n = hn_smoothing_dim(smoothing);
    OWNED scores = read_array(args[2], "scores", 1, 2, n);
    if (!scores) return NULL;
    OWNED vector = wanted & HVP ? read_array(args[3], "vector", 1, 2, n) : NULL;
    if (wanted & HVP && !vector) return NULL;
    if (vector && !PyArray_SAMESHAPE((PyArrayObject *)scores, (PyArrayObject *)vector)) {
        return PyErr_Format(PyExc_ValueError, "vector must have the shape of scores");
    }
    if (wanted & HESSIAN && n > HN_MAX_HESSIAN_DIM) { /* refused before its memory is asked for */
        return PyErr_Format(PyExc_ValueError, "a whole Hessian allows %d coordinates: use hvp",
                            HN_MAX_HESSIAN_DIM);
    }
    query.scores = doubles(scores);
    query.vector = doubles(vector);
    query.rows = PyArray_NDIM((PyArrayObject *)scores) == 2 ? extent(scores, 0) : 1;

    double **places[OUTPUTS] = {&query.value,     &query.gradient,     &query.hvp,
                                &query.hessian,   &query.value_error,  &query.gradient_error,
                                &query.hvp_error, &query.hessian_error};
    PyObject *outputs[OUTPUTS];
    Py_ssize_t count = 0;
    bool good = true;
    for (int i = 0; i < OUTPUTS && good; i++) {
        if (!(wanted >> i & 1)) continue;
        outputs[count] = new_output(scores, added_axes[i]);
        good = outputs[count] != NULL;
        if (good) *places[i] = doubles(outputs[count++]);
    }
    good = good && answer(args[0], smoothing, &query);
    if (good && count == 1) return PyArray_Return((PyArrayObject *)outputs[0]);
    PyObject *tuple = good ? PyTuple_New(count) : NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (tuple) PyTuple_SetItem(tuple, i, PyArray_Return((PyArrayObject *)outputs[i]));
        if (!tuple) Py_DECREF(outputs[i]);
    }
    return tuple;
}

PyMethodDef smoothing_functions[] = {ENTRY(smoothing_new),
                                     ENTRY(smoothing_dim),
                                     ENTRY(smoothing_smoothness),
                                     ENTRY(smoothing_best_eta),
                                     ENTRY(smoothing_bound),
                                     ENTRY(smoothing_evaluate),
                                     {0}};
