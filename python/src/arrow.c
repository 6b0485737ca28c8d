/* Arrays and streams of arrays, through Arrow's C data interface. These structs are its ABI. */
#include "batch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct schema **children, *dictionary;
    void (*release)(struct schema *schema);
    void *owner;
};

struct array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct array **children, *dictionary;
    void (*release)(struct array *array);
    void *owner;
};

struct stream {
    int (*get_schema)(struct stream *stream, struct schema *out);
    int (*get_next)(struct stream *stream, struct array *out);
    const char *(*get_last_error)(struct stream *stream);
    void (*release)(struct stream *stream);
    void *owner;
};

static bool describe(struct column *column, const char *format, const struct array *array)
{
    static const char integers[] = "cCsSiIlL";
    *column = (struct column){.type = NULLS, .count = (size_t)array->length};
    const char *integer = *format && !format[1] ? strchr(integers, *format) : NULL;
    if (integer) {
        column->type = INTEGERS;
        column->width = (size_t)1 << (integer - integers) / 2;
        column->is_signed = (integer - integers) % 2 == 0;
    } else if (*format && !format[1] && strchr("uzUZ", *format)) {
        column->type = OFFSETS;
        column->width = *format >= 'a' ? 4 : 8;
    } else if (strcmp(format, "vu") == 0 || strcmp(format, "vz") == 0) {
        column->type = VIEWS;
        column->width = 16;
    } else if (strncmp(format, "w:", 2) == 0) {
        column->type = BINARY;
        column->width = strtoul(format + 2, NULL, 10);
    } else if (strcmp(format, "n") != 0) {
        PyErr_Format(PyExc_TypeError,
                     "keys from Arrow are integers, strings or binary, not its type '%s'", format);
        return false;
    }
    if (column->type == NULLS || !column->count)
        return true;
    column->stride = (ptrdiff_t)column->width;
    column->first_bit = (size_t)array->offset;
    column->items = (const char *)array->buffers[1] + column->first_bit * column->width;
    column->validity = array->null_count ? array->buffers[0] : NULL;
    column->data = array->buffers + 2;
    return true;
}

static int take_array(struct batch *batch, const struct schema *schema, const struct array *array)
{
    struct column column, dictionary;
    if (!array->release) {
        PyErr_SetString(PyExc_ValueError, "the Arrow array has been released");
        return -1;
    }
    if (!describe(&column, schema->format, array) ||
        (schema->dictionary &&
         !describe(&dictionary, schema->dictionary->format, array->dictionary)))
        return -1;
    column.dictionary = schema->dictionary ? &dictionary : NULL;
    return batch_take_column(batch, &column);
}

/* What is released may run Python code, which must not find an exception set. */
static int take_stream(struct batch *batch, struct stream *stream)
{
    struct schema schema = {0};
    struct array array = {0};
    int failure = stream->release ? stream->get_schema(stream, &schema) : EINVAL, status = 0;
    while (!failure && !(failure = stream->get_next(stream, &array)) && array.release &&
           !(status = take_array(batch, &schema, &array)))
        array.release(&array);
    if (failure) {
        const char *cause = stream->release ? stream->get_last_error(stream) : NULL;
        PyErr_Format(PyExc_OSError, "the Arrow stream failed: %s",
                     cause ? cause : strerror(failure));
    }
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    if (status)
        array.release(&array);
    if (schema.release)
        schema.release(&schema);
    PyErr_Restore(type, value, traceback);
    return failure ? -1 : status;
}

static int take_export(struct batch *batch, PyObject *exported)
{
    PyObject *schema = NULL, *array = NULL;
    if (PyCapsule_IsValid(exported, "arrow_array_stream"))
        return take_stream(batch, PyCapsule_GetPointer(exported, "arrow_array_stream"));
    if (!PyTuple_Check(exported) || PyTuple_Size(exported) != 2 ||
        !PyCapsule_IsValid(schema = PyTuple_GetItem(exported, 0), "arrow_schema") ||
        !PyCapsule_IsValid(array = PyTuple_GetItem(exported, 1), "arrow_array"))
        return 1;
    return take_array(batch, PyCapsule_GetPointer(schema, "arrow_schema"),
                      PyCapsule_GetPointer(array, "arrow_array"));
}

/* Polars exports a series of Python objects as their addresses. */
static bool holds_objects(PyObject *keys)
{
    PyObject *type = PyObject_GetAttrString(keys, "dtype"),
             *name = type ? PyObject_Str(type) : NULL;
    bool is_so = name && PyUnicode_CompareWithASCIIString(name, "Object") == 0;
    PyErr_Clear();
    Py_XDECREF(name);
    Py_XDECREF(type);
    return is_so;
}

int batch_take_arrow(struct batch *batch, PyObject *keys)
{
    static const char *const methods[] = {"__arrow_c_array__", "__arrow_c_stream__"};
    for (size_t i = 0; i < 2; i++) {
        PyObject *exported = PyObject_CallMethod(keys, methods[i], NULL);
        /* pandas has the method even where pyarrow is missing or cannot take its objects. */
        if (!exported && !PyErr_ExceptionMatches(PyExc_Exception))
            return -1;
        PyErr_Clear();
        int status = exported && !holds_objects(keys) ? take_export(batch, exported) : 1;
        PyObject *type = NULL, *value = NULL, *traceback = NULL;
        PyErr_Fetch(&type, &value, &traceback);
        Py_XDECREF(exported);
        PyErr_Restore(type, value, traceback);
        if (status <= 0)
            return status;
    }
    return 1;
}
