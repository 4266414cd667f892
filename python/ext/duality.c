#include "binding.h"

typedef struct {
    PyObject *quantile, *distribution, *regularizer, *derivative;
} curves;

static hn_status call_curve(PyObject *function, const char *name, double x, double *y,
                            hn_error *error) {
    OWNED returned = PyObject_CallFunction(function, "d", x);
    OWNED number = returned ? read_array(returned, name, 0, 0, ANY_LENGTH) : NULL;
    if (!number) return HN_FAIL(error, HN_FAILED, "%s could not be computed", name);
    *y = *doubles(number);
    return HN_OK;
}

#define CURVE(member)                                                                              \
    static hn_status member(void *context, double x, double *y, hn_error *error) {                 \
        return call_curve(((curves *)context)->member, "the " #member, x, y, error);               \
    }

CURVE(quantile)
CURVE(distribution)
CURVE(regularizer)
CURVE(derivative)

/* (function, x, law, quantile, distribution, regularizer, derivative, eta), with None for what is
 * not given. The GIL is kept whenever there is a Python function to call. */
FUNCTION(dual_evaluate, 8) {
    uint64_t function;
    if (!read_count(args[0], "function", &function)) return NULL;
    if (args[2] != Py_None && !PyUnicode_Check(args[2])) {
        return PyErr_Format(PyExc_TypeError, "law must be a string, not %R", args[2]);
    }
    hn_smoothing_options checked = {0};
    OWNED options = Py_BuildValue("{sO}", "eta", args[7]);
    if (!options || !read_options(options, hn_smoothing_option_fields(), &checked)) return NULL;
    curves given = {args[3], args[4], args[5], args[6]};
    hn_dual_pair pair = {args[2] == Py_None ? NULL : PyUnicode_AsUTF8AndSize(args[2], NULL),
                         given.quantile == Py_None ? NULL : quantile,
                         given.distribution == Py_None ? NULL : distribution,
                         given.regularizer == Py_None ? NULL : regularizer,
                         given.derivative == Py_None ? NULL : derivative,
                         &given,
                         checked.eta};
    OWNED x =
        PyErr_Occurred() ? NULL : read_array(args[1], "the argument", 0, NPY_MAXDIMS, ANY_LENGTH);
    OWNED y = x ? PyArray_NewLikeArray((PyArrayObject *)x, NPY_CORDER, NULL, 0) : NULL;
    if (!y) return NULL;
    const double *in = doubles(x);
    double *out = doubles(y);
    size_t count = entries(x);
    call c;
    if (!begin_call(&c, NULL, pair.law ? 50 * count : 0)) return NULL;
    hn_status status =
        hn_dual_evaluate(&pair, (hn_dual_function)function, in, count, out, &c.error);
    return end_call(&c, status) ? PyArray_Return((PyArrayObject *)Py_NewRef(y)) : NULL;
}

PyMethodDef duality_functions[] = {ENTRY(dual_evaluate), {0}};
