#ifndef HANNAN_REGULARIZER_BINDING_H
#define HANNAN_REGULARIZER_BINDING_H

#include "binding.h"

/* Reads a hannan.Regularizer into `place` and points `regularizer` at it; None gives NULL. The
 * object must be kept alive for as long as the library may call it. */
bool read_regularizer(PyObject *value, hn_regularizer *place, const hn_regularizer **regularizer);

#endif
