#include "key.h"

#include <endian.h>

void raise_type(const char *text, PyObject *object)
{
    PyObject *name = PyType_GetName(Py_TYPE(object));
    if (name)
        PyErr_Format(PyExc_TypeError, "%s, not %U", text, name);
    Py_XDECREF(name);
}

/* Signed and unsigned integers of 64 bits share their bytes, as they do in C. */
static bool key_of_integer(PyObject *object, struct key *key)
{
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return false;
    int overflow = 0;
    uint64_t number = (uint64_t)PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (overflow)
        number = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (overflow && PyErr_Occurred()) {
        PyErr_SetString(PyExc_OverflowError, "an integer key must fit in 64 bits");
        return false;
    }
    key->number = htole64(number);
    key->bytes = (scalebloom_key){&key->number, sizeof key->number};
    return true;
}

static bool is_bytes_like(PyObject *object)
{
    return PyByteArray_Check(object) || PyMemoryView_Check(object);
}

bool key_of_other(PyObject *object, struct key *key)
{
    char *data = NULL;
    Py_ssize_t size = 0;
    if (PyLong_CheckExact(object))
        return key_of_integer(object, key);
    if (PyBytes_Check(object)) {
        PyBytes_AsStringAndSize(object, &data, &size);
    } else if (PyUnicode_Check(object)) {
        data = (char *)PyUnicode_AsUTF8AndSize(object, &size);
    } else if (is_bytes_like(object)) {
        if ((key->copy = PyBytes_FromObject(object)))
            PyBytes_AsStringAndSize(key->copy, &data, &size);
    } else if (PyIndex_Check(object) && !PyBool_Check(object)) {
        return key_of_integer(object, key);
    } else {
        raise_type("a key is a str, bytes or an integer", object);
    }
    key->bytes = (scalebloom_key){data, (size_t)size};
    return data != NULL;
}

bool is_one_key(PyObject *object)
{
    return PyUnicode_Check(object) || PyBytes_Check(object) || is_bytes_like(object);
}
