/* Keywords to options, and results to dicts, through the library's field tables. */
#include "binding.h"

static bool wrong_type(const char *name, const char *wanted, PyObject *value) {
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %R", name, wanted, value);
    return false;
}

bool read_count(PyObject *value, const char *name, uint64_t *count) {
    if (!PyIndex_Check(value)) return wrong_type(name, "a whole number", value);
    OWNED whole = PyNumber_Index(value);
    if (!whole) return false;
    *count = PyLong_AsUnsignedLongLong(whole);
    if (*count != UINT64_MAX || !PyErr_Occurred()) return true;
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "%s is %S, but must be from 0 to 2**64 - 1", name, whole);
    return false;
}

static bool read_field(PyObject *value, const hn_field *field, void *place) {
    switch (field->type) {
    case HN_COUNT: return read_count(value, field->name, place);
    case HN_REAL:
        if (!PyNumber_Check(value)) return wrong_type(field->name, "a number", value);
        *(double *)place = PyFloat_AsDouble(value);
        break;
    case HN_FLAG:
        if (!PyNumber_Check(value)) return wrong_type(field->name, "True or False", value);
        *(bool *)place = PyObject_IsTrue(value) > 0;
        break;
    case HN_TEXT:
        if (!PyUnicode_Check(value)) return wrong_type(field->name, "a string", value);
        *(const char **)place = PyUnicode_AsUTF8AndSize(value, NULL);
    }
    return !PyErr_Occurred();
}

bool read_options(PyObject *keywords, const hn_field *table, void *record) {
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name) return false;
        const hn_field *field = hn_field_find(table, name);
        if (!field) {
            PyErr_Format(PyExc_TypeError, "there is no option %R", key);
            return false;
        }
        if (value == Py_None) continue;
        hn_error error;
        if (!read_field(value, field, hn_field_in(field, record))) return false;
        if (!succeeded(hn_field_check(field, record, &error), &error)) return false;
    }
    return true;
}

static PyObject *write_field(const hn_field *field, const void *place) {
    switch (field->type) {
    case HN_COUNT: return PyLong_FromUnsignedLongLong(*(const uint64_t *)place);
    case HN_FLAG: return PyBool_FromLong(*(const bool *)place);
    case HN_TEXT: return Py_BuildValue("z", *(const char *const *)place);
    default: break;
    }
    double real = *(const double *)place;
    return isnan(real) ? Py_NewRef(Py_None) : PyFloat_FromDouble(real);
}

PyObject *write_record(const hn_field *table, const void *record) {
    OWNED dict = PyDict_New();
    for (const hn_field *field = table; dict && field->name; field++) {
        OWNED value = write_field(field, hn_field_in(field, record));
        if (!value || PyDict_SetItemString(dict, field->name, value) != 0) return NULL;
    }
    return Py_XNewRef(dict);
}

PyObject *take_bytes(hn_bytes *bytes) {
    PyObject *taken = PyBytes_FromStringAndSize((const char *)bytes->data, (Py_ssize_t)bytes->size);
    hn_bytes_free(bytes);
    return taken;
}
