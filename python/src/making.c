/* The functions that make a filter, each of the class that it is given. */
#include "calls.h"

int to_unsigned(PyObject *object, void *out)
{
    double real = PyFloat_Check(object) ? PyFloat_AS_DOUBLE(object) : NAN;
    PyObject *integer = real == floor(real) ? PyNumber_Long(object) : PyNumber_Index(object);
    if (!integer)
        return 0;
    *(uint64_t *)out = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%R is not between 0 and 2**64 - 1", object);
    return !PyErr_Occurred();
}

struct order {
    PyObject *type, *path;
    scalebloom_options options;
    scalebloom_hasher hasher;
    uint64_t n, hashes;
    double rate;
    int format;
    Py_buffer bytes; /* or the path's */
    scalebloom *out;
    scalebloom_error error;
    PyThreadState *thread;
};

static int to_settings(PyObject *tuple, void *out)
{
    struct order *order = out;
    scalebloom_options *options = &order->options;
    uint64_t max_bytes = 0, shards = 0;
    options->size = sizeof *options;
    order->hasher.size = sizeof order->hasher;
    if (!PyArg_ParseTuple(tuple, "IIO&O&O&O&O&ddz", &options->scheme, &options->flags, to_unsigned,
                          &options->key_type, to_unsigned, &options->seed, to_unsigned, &shards,
                          to_unsigned, &options->window, to_unsigned, &max_bytes, &options->growth,
                          &options->tightening, &order->hasher.name))
        return 0;
    options->shards = (uint32_t)Py_MIN(shards, UINT32_MAX);
    options->max_bytes = (size_t)Py_MIN(max_bytes, SIZE_MAX);
    options->hasher = order->hasher.name ? &order->hasher : NULL;
    return 1;
}

static bool begin(struct order *order, PyObject *arguments)
{
    if (!PyArg_ParseTuple(arguments, "O!O&O&dO&|z*iO", &PyType_Type, &order->type, to_settings,
                          order, to_unsigned, &order->n, &order->rate, to_unsigned, &order->hashes,
                          &order->bytes, &order->format, &order->path))
        return false;
    order->hashes = Py_MIN(order->hashes, UINT32_MAX);
    order->thread = PyEval_SaveThread();
    return true;
}

static PyObject *end(struct order *order, int status, bool keeps_bytes)
{
    scalebloom_options asked = {.size = sizeof asked, .key_type = order->options.key_type};
    if (!status && (status = scalebloom_match(order->out, 0, 0, &asked, &order->error)) != 0)
        scalebloom_free(order->out);
    PyEval_RestoreThread(order->thread);
    PyObject *made =
        status ? raise_error(&order->error, order->path)
               : handle_new(order->type, order->out, (int)asked.key_type, order->options.max_bytes);
    if (made && keeps_bytes)
        ((struct handle *)made)->viewed = order->bytes;
    else
        PyBuffer_Release(&order->bytes);
    return made;
}

/* They differ only in what they give the library between `out` and the options. */
#define MAKER(name, keeps_bytes, ...)                                                              \
    static PyObject *make_##name(PyObject *module, PyObject *arguments)                            \
    {                                                                                              \
        (void)module;                                                                              \
        struct order order = {0};                                                                  \
        return begin(&order, arguments)                                                            \
                   ? end(&order,                                                                   \
                         scalebloom_##name(&order.out, __VA_ARGS__, &order.options, &order.error), \
                         keeps_bytes)                                                              \
                   : NULL;                                                                         \
    }

MAKER(create, false, order.n, order.rate)
MAKER(create_fixed, false, order.n, order.rate)
MAKER(create_sized, false, order.n, (uint32_t)order.hashes)
MAKER(from_bytes, false, order.bytes.buf, (size_t)order.bytes.len, order.format)
MAKER(view, true, order.bytes.buf, (size_t)order.bytes.len)
MAKER(load, false, order.bytes.buf, order.format)
MAKER(map, false, order.bytes.buf)
MAKER(open, false, order.bytes.buf, order.n, order.rate)

static PyObject *made_of(PyObject *type, struct handle *first, scalebloom *out, int status)
{
    return status ? NULL : handle_new(type, out, first->key_type, first->max_bytes);
}

static int unite(scalebloom **out, struct handle *const *handles, const scalebloom **filters,
                 size_t count, double rate, scalebloom_error *error)
{
    for (size_t i = 0; i < count; i++)
        filters[i] = handles[i]->filter;
    return scalebloom_union_many(out, filters, count, rate, error);
}

static PyObject *make_union(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *type = NULL, *tuple = NULL, *made = NULL;
    double rate = 0;
    if (!PyArg_ParseTuple(arguments, "OO!d", &type, &PyTuple_Type, &tuple, &rate))
        return NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(tuple), taken = 0;
    if (!count)
        return PyErr_Format(PyExc_ValueError, "a union needs at least one filter");
    /* The handles in their order, those that the visit sorts, and their filters. */
    struct handle **handles = PyMem_Calloc(count, 3 * sizeof(struct handle *));
    if (!handles)
        return PyErr_NoMemory();
    while (taken < count && to_handle(PyTuple_GET_ITEM(tuple, (Py_ssize_t)taken), &handles[taken]))
        taken++;
    if (taken == count) {
        scalebloom *out = NULL;
        struct visit visit = {NULL,
                              memcpy(handles + count, handles, count * sizeof(struct handle *)),
                              count, .is_long = true};
        int status = VISIT(&visit, unite(&out, handles, (const scalebloom **)(handles + 2 * count),
                                         count, rate, &visit.error));
        made = made_of(type, *handles, out, status);
    }
    PyMem_Free(handles);
    return made;
}

/* They differ only in what they give the library between `out` and the error. */
#define COMBINER(name, ...)                                                                      \
    static PyObject *make_##name(PyObject *module, PyObject *arguments)                          \
    {                                                                                            \
        (void)module;                                                                            \
        PyObject *type = NULL;                                                                   \
        struct handle *a = NULL, *b = NULL;                                                      \
        double rate = 0;                                                                         \
        if (!PyArg_ParseTuple(arguments, "OO&|dO&", &type, to_handle, &a, &rate, to_handle, &b)) \
            return NULL;                                                                         \
        scalebloom *out = NULL;                                                                  \
        b = b ? b : a;                                                                           \
        struct visit visit = {NULL, (struct handle *[]){a, b}, 2, .is_long = true};              \
        int status = VISIT(&visit, scalebloom_##name(&out, __VA_ARGS__, &visit.error));          \
        return made_of(type, a, out, status);                                                    \
    }

COMBINER(copy, a->filter)
COMBINER(seal, a->filter, rate)
COMBINER(intersect, a->filter, b->filter)

static PyObject *estimate(PyObject *module, PyObject *arguments)
{
    (void)module;
    struct order order = {0};
    uint64_t keys = 0, bytes = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&d", to_settings, &order, to_unsigned, &keys,
                          to_unsigned, &order.n, &order.rate))
        return NULL;
    if (order.n ? scalebloom_estimate_bytes(&bytes, keys, order.n, order.rate, &order.options,
                                            &order.error)
                : scalebloom_estimate_fixed_bytes(&bytes, keys, order.rate, &order.options,
                                                  &order.error))
        return raise_error(&order.error, NULL);
    return PyLong_FromUnsignedLongLong(bytes);
}

/* clang-format off */
#define ENTRY(name) {#name, make_##name, METH_VARARGS, NULL}
PyMethodDef making_functions[] = {
    ENTRY(create), ENTRY(create_fixed), ENTRY(create_sized), ENTRY(from_bytes), ENTRY(view),
    ENTRY(load), ENTRY(map), ENTRY(open), ENTRY(union), ENTRY(copy), ENTRY(seal), ENTRY(intersect),
    {"estimate", estimate, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
/* clang-format on */
