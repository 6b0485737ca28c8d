/* One Python object as a key. */
#ifndef SRC_KEY_H
#define SRC_KEY_H

#include <Python.h>
#include <scalebloom.h>

struct key {
    scalebloom_key bytes;
    uint64_t number;
    PyObject *copy; /* of bytes that could change; the caller releases it with Py_XDECREF */
};

bool key_of_other(PyObject *object, struct key *key);

/* The bytes last as long as the object and the key. Returns false with an exception set. */
static inline bool key_of(PyObject *object, struct key *key)
{
    key->copy = NULL;
    if (!PyUnicode_CheckExact(object))
        return key_of_other(object, key);
    Py_ssize_t size = 0;
    key->bytes.data = PyUnicode_AsUTF8AndSize(object, &size);
    key->bytes.size = (size_t)size;
    return key->bytes.data != NULL;
}

/* Whether it is text or bytes, which would be iterated as something else than a batch of keys. */
bool is_one_key(PyObject *object);

/* Sets a TypeError that ends with the name of the object's type. */
void raise_type(const char *text, PyObject *object);

#endif
