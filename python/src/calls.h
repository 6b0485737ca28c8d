/* The calls on whole filters. scalebloom/_core.pyi has their arguments. */
#ifndef SRC_CALLS_H
#define SRC_CALLS_H

#include "handle.h"

/* making.c has the module's functions, and calls.c the methods. */
extern PyMethodDef making_functions[], whole_methods[];

/* Converters for PyArg_ParseTuple, whose own for 64 bits would wrap around. */
int to_unsigned(PyObject *object, void *out);
int to_handle(PyObject *object, void *out);

#endif
