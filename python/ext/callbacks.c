#include "callbacks.h"

static hn_status call_member(PyObject *tuple, Py_ssize_t member, const char *name,
                             const double *point, size_t dim, double *out, size_t out_length,
                             hn_error *error) {
    PyGILState_STATE gil = PyGILState_Ensure();
    hn_status status =
        call_back(PyTuple_GetItem(tuple, member), name, point, dim, out, out_length, error);
    PyGILState_Release(gil);
    return status;
}

hn_status call_value(void *tuple, const double *point, size_t dim, double *out, hn_error *error) {
    return call_member(tuple, 0, "the value", point, dim, out, 0, error);
}

hn_status call_gradient(void *tuple, const double *point, size_t dim, double *out,
                        hn_error *error) {
    return call_member(tuple, 1, "the gradient", point, dim, out, dim, error);
}

bool read_regularizer(PyObject *value, hn_regularizer *place, const hn_regularizer **regularizer) {
    *regularizer = NULL;
    if (value == Py_None) return true;
    PyObject *function, *gradient, *modulus, *range;
    if (!PyArg_UnpackTuple(value, "Regularizer", 4, 4, &function, &gradient, &modulus, &range)) {
        return false;
    }
    if (!PyCallable_Check(function) || !PyCallable_Check(gradient)) {
        PyErr_Format(PyExc_TypeError, "a regularizer's value and gradient must be functions");
        return false;
    }
    OWNED least = read_array(modulus, "modulus", 0, 0, ANY_LENGTH);
    OWNED most = least && range != Py_None ? read_array(range, "range", 0, 0, ANY_LENGTH) : NULL;
    if (!least || PyErr_Occurred()) return false;
    *place = (hn_regularizer){call_value, call_gradient, value, *doubles(least),
                              most ? *doubles(most) : 0};
    *regularizer = place;
    return true;
}
