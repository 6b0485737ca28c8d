/* The calls on whole filters. scalebloom/_core.pyi has their arguments. */
#ifndef SRC_CALLS_H
#define SRC_CALLS_H

#include <Python.h>

PyObject *call_make(PyObject *type, PyObject *arguments);
PyObject *call_combine(PyObject *type, PyObject *arguments);
PyObject *call_change(PyObject *self, PyObject *arguments);
PyObject *call_store(PyObject *self, PyObject *arguments);
PyObject *call_figures(PyObject *self, PyObject *measures);
PyObject *call_equals(PyObject *self, PyObject *other);
PyObject *call_estimate(PyObject *module, PyObject *arguments);
PyObject *call_names(PyObject *module, PyObject *unused);

#endif
