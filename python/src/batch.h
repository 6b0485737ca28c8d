/* Many keys at once, from an iterable, a buffer or Arrow. */
#ifndef SRC_BATCH_H
#define SRC_BATCH_H

/* Python.h must come before the system's headers. */
#include "handle.h"

#include "column.h"

struct batch {
    struct handle *handle;
    enum action action;
    PyObject *answers; /* a bytearray, or NULL if none are wanted */
};

/* Gives the answers as a buffer of booleans, or None. */
PyObject *batch_run(struct handle *handle, enum action action, PyObject *keys, bool wants_answers);

/* These return -1 with an exception set. The second returns 1 if `keys` is not Arrow's. */
int batch_take_column(struct batch *batch, const struct column *column);
int batch_take_arrow(struct batch *batch, PyObject *keys);

#endif
