#include "binding.h"

#include <string.h>

static bool is_ready(PyObject *value) {
    PyArrayObject *array = (PyArrayObject *)value;
    return PyArray_CheckExact(value) && PyArray_TYPE(array) == NPY_DOUBLE &&
           PyArray_ISCARRAY_RO(array);
}

static PyObject *as_doubles(PyObject *value, const char *name) {
    if (is_ready(value)) return Py_NewRef(value);
    OWNED any = PyArray_FROM_O(value);
    if (!any) return NULL;
    PyArrayObject *array = (PyArrayObject *)any;
    /* NumPy would parse texts, and drop imaginary parts. */
    bool real = PyArray_ISNUMBER(array) && !PyArray_ISCOMPLEX(array);
    if (!real && !(PyArray_ISOBJECT(array) && PyArray_NDIM(array) > 0)) {
        return PyErr_Format(PyExc_TypeError, "%s must hold real numbers, not %S", name,
                            PyArray_NDIM(array) ? (PyObject *)PyArray_DESCR(array)
                                                : (PyObject *)Py_TYPE(value));
    }
    OWNED converted = PyArray_FROM_OTF(any, NPY_DOUBLE, NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
    if (!converted || PyArray_CheckExact(converted)) return Py_XNewRef(converted);
    if (!PyObject_HasAttrString(converted, "filled")) return Py_NewRef(converted);
    /* What lies under a masked array's mask is not data. */
    OWNED filled = PyObject_CallMethod(converted, "filled", "d", NAN);
    return filled ? PyArray_FROM_OTF(filled, NPY_DOUBLE, NPY_ARRAY_IN_ARRAY) : NULL;
}

PyObject *read_array(PyObject *value, const char *name, int least, int most, size_t width) {
    OWNED array = as_doubles(value, name);
    if (!array) return NULL;
    int axes = PyArray_NDIM((PyArrayObject *)array);
    if (axes == 0 && least == 1 && width != ANY_LENGTH) {
        return PyErr_Format(PyExc_ValueError, "%s is one number, but must be an array of %zu", name,
                            width);
    }
    if (axes < least || axes > most) {
        return PyErr_Format(PyExc_ValueError, "%s has %d dimensions, but must have at %s %d", name,
                            axes, axes < least ? "least" : "most", axes < least ? least : most);
    }
    if (axes && width != ANY_LENGTH && extent(array, axes - 1) != width) {
        return PyErr_Format(PyExc_ValueError, "%s has %zu entries%s, but must have %zu", name,
                            extent(array, axes - 1), axes > 1 ? " in each row" : "", width);
    }
    return Py_NewRef(array);
}

PyObject *new_vector(size_t length) {
    npy_intp shape[] = {(npy_intp)length};
    return PyArray_SimpleNew(1, shape, NPY_DOUBLE);
}

PyObject *new_matrix(size_t rows, size_t width) {
    npy_intp shape[] = {(npy_intp)rows, (npy_intp)width};
    return PyArray_SimpleNew(2, shape, NPY_DOUBLE);
}

static bool call_with_gil(PyObject *function, const char *name, const double *in, size_t in_length,
                          double *out, size_t out_length) {
    /* A copy, because the function may keep or change what it is given. */
    OWNED argument = new_vector(in_length);
    if (!argument) return false;
    memcpy(doubles(argument), in, in_length * sizeof *in);
    OWNED returned = PyObject_CallFunctionObjArgs(function, argument, NULL);
    int axes = out_length > 0;
    OWNED result = returned ? read_array(returned, name, axes, axes, out_length) : NULL;
    if (result) memcpy(out, doubles(result), entries(result) * sizeof *out);
    return result != NULL;
}

hn_status call_back(PyObject *function, const char *name, const double *in, size_t in_length,
                    double *out, size_t out_length, hn_error *error) {
    PyGILState_STATE gil = PyGILState_Ensure();
    bool returned = call_with_gil(function, name, in, in_length, out, out_length);
    PyGILState_Release(gil);
    return returned ? HN_OK : HN_FAIL(error, HN_FAILED, "%s could not be computed", name);
}
