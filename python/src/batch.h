/* Many keys at once: from objects, from columns, or from Arrow. */
#ifndef SRC_BATCH_H
#define SRC_BATCH_H

#include "column.h"

/* Gives the answers, or None. `times` may be NULL. */
PyObject *batch_run(struct handle *handle, enum action action, PyObject *keys, PyObject *times,
                    bool wants_answers);

/* Calls a function of scalebloom._values, which knows the types that need no speed. */
#define CALL_HELPER(name, ...) call_helper(name, Py_BuildValue(__VA_ARGS__))
PyObject *call_helper(const char *name, PyObject *arguments);

/* All of these return 0, or -1 with an exception set. */
int batch_reserve(struct batch *batch, size_t rows);
int batch_take_run(struct batch *batch, struct run *run);
int batch_take_columns(struct batch *batch, const struct columns *columns);

/* objects.c */
int batch_take_one(struct batch *batch, PyObject *key);
int batch_take_iterable(struct batch *batch, PyObject *keys);

/* arrow.c. A struct array gives a column for each of its fields. */
int columns_add_arrow(struct columns *columns, PyObject *schema, PyObject *array);
int batch_take_stream(struct batch *batch, PyObject *capsule);

/* Runs `statement`, which may run Python code, with any exception set aside. */
#define ASIDE(statement)                                                \
    do {                                                                \
        PyObject *type_ = NULL, *value_ = NULL, *traceback_ = NULL;     \
        PyErr_Fetch(&type_, &value_, &traceback_);                      \
        statement;                                                      \
        if (!PyErr_Occurred())                                          \
            PyErr_Restore(type_, value_, traceback_);                   \
        else                                                            \
            Py_DecRef(type_), Py_DecRef(value_), Py_DecRef(traceback_); \
    } while (0)

#endif
