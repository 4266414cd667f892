/* Python functions that a smoothing calls. */
#ifndef HANNAN_CALLBACKS_H
#define HANNAN_CALLBACKS_H

#include "binding.h"

extern const kind smoothing_kind;

/* Their context is a Python tuple that starts with a function's value and its gradient. */
hn_function call_value, call_gradient;

/* Reads a hannan.Regularizer into `place` and points `regularizer` at it; None gives NULL. The
 * object must be kept alive for as long as the library may call it. */
bool read_regularizer(PyObject *value, hn_regularizer *place, const hn_regularizer **regularizer);

#endif
