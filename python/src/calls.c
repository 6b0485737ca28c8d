#include "calls.h"

#include "handle.h"
#include "key.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is(const char *how, const char *name)
{
    return strcmp(how, name) == 0;
}

/* A converter for PyArg_ParseTuple, whose own for this type would wrap around. */
static int to_unsigned(PyObject *object, void *out)
{
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return 0;
    *(uint64_t *)out = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%R is not between 0 and 2**64 - 1", object);
    return !PyErr_Occurred();
}

struct settings {
    scalebloom_options options;
    scalebloom_hasher hasher;
};

static int to_settings(PyObject *tuple, void *out)
{
    struct settings *settings = out;
    scalebloom_options *options = &settings->options;
    uint64_t max_bytes = 0, shards = 0;
    *settings = (struct settings){SCALEBLOOM_OPTIONS_INIT, {.size = sizeof settings->hasher}};
    if (!PyArg_ParseTuple(tuple, "IIO&O&O&O&ddz", &options->scheme, &options->flags, to_unsigned,
                          &options->seed, to_unsigned, &shards, to_unsigned, &options->window,
                          to_unsigned, &max_bytes, &options->growth, &options->tightening,
                          &settings->hasher.name))
        return 0;
    options->shards = (uint32_t)Py_MIN(shards, UINT32_MAX);
    options->max_bytes = (size_t)Py_MIN(max_bytes, SIZE_MAX);
    options->hasher = settings->hasher.name ? &settings->hasher : NULL;
    return 1;
}

struct order {
    const char *how;
    uint64_t number, other;
    double rate;
    int format;
    struct settings settings;
    const char *bytes; /* or a path */
    size_t size;
    scalebloom *out;
};

static int make(struct order *order, scalebloom_error *error)
{
    const char *how = order->how;
    const scalebloom_options *options = &order->settings.options;
    scalebloom **out = &order->out;
    if (is(how, "growing") || is(how, "fixed"))
        return (is(how, "fixed") ? scalebloom_create_fixed : scalebloom_create)(
            out, order->number, order->rate, options, error);
    if (is(how, "sized"))
        return scalebloom_create_sized(out, order->number,
                                       (uint32_t)Py_MIN(order->other, UINT32_MAX), options, error);
    if (is(how, "bytes"))
        return scalebloom_from_bytes(out, order->bytes, order->size, order->format, options, error);
    if (is(how, "view"))
        return scalebloom_view(out, order->bytes, order->size, options, error);
    if (is(how, "load"))
        return scalebloom_load(out, order->bytes, order->format, options, error);
    if (is(how, "map"))
        return scalebloom_map(out, order->bytes, options, error);
    return scalebloom_open(out, order->bytes, order->number, order->rate, options, error);
}

PyObject *call_make(PyObject *type, PyObject *arguments)
{
    struct order order = {0};
    PyObject *source = NULL, *path = NULL;
    if (!PyArg_ParseTuple(arguments, "sO&OO&diO&", &order.how, to_settings, &order.settings,
                          &source, to_unsigned, &order.number, &order.rate, &order.format,
                          to_unsigned, &order.other))
        return NULL;
    struct handle *handle = handle_new((PyTypeObject *)type);
    bool has_bytes = is(order.how, "bytes") || is(order.how, "view");
    if (!handle || (has_bytes ? PyObject_GetBuffer(source, &handle->viewed, PyBUF_SIMPLE)
                              : source != Py_None && !PyUnicode_FSConverter(source, &path))) {
        Py_XDECREF((PyObject *)handle);
        return NULL;
    }
    order.bytes = path ? PyBytes_AsString(path) : handle->viewed.buf;
    order.size = (size_t)handle->viewed.len;
    scalebloom_error error;
    PyThreadState *thread = PyEval_SaveThread();
    int status = make(&order, &error);
    PyEval_RestoreThread(thread);
    Py_XDECREF(path);
    if (status || !is(order.how, "view"))
        PyBuffer_Release(&handle->viewed);
    if (status) {
        Py_DECREF((PyObject *)handle);
        return raise_error(&error, source);
    }
    handle_adopt(handle, order.out);
    handle->syncer = is(order.how, "open") ? getpid() : 0;
    return (PyObject *)handle;
}

static bool is_handle(PyObject *object)
{
    for (PyTypeObject *type = Py_TYPE(object); type; type = PyType_GetSlot(type, Py_tp_base))
        if (PyType_GetSlot(type, Py_tp_dealloc) == __extension__(void *) handle_dealloc)
            return true;
    raise_type("a Filter is needed", object);
    return false;
}

static int combine(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error)
{
    struct order *order = context;
    if (is(order->how, "union"))
        return scalebloom_union_many(&order->out, (const scalebloom *const *)filters, count,
                                     order->rate, error);
    if (is(order->how, "intersection"))
        return scalebloom_intersect(&order->out, filters[0], filters[count - 1], error);
    if (is(order->how, "seal"))
        return scalebloom_seal(&order->out, *filters, order->rate, error);
    return scalebloom_copy(&order->out, *filters, error);
}

PyObject *call_combine(PyObject *type, PyObject *arguments)
{
    struct order order = {0};
    PyObject *filters = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!d", &order.how, &PyTuple_Type, &filters, &order.rate))
        return NULL;
    size_t count = (size_t)PyTuple_Size(filters), taken = 0;
    if (!count)
        return PyErr_Format(PyExc_ValueError, "a %s needs at least one filter", order.how);
    struct handle **handles = PyMem_Calloc(count, sizeof(struct handle *));
    if (!handles)
        return PyErr_NoMemory();
    for (PyObject *item = NULL;
         taken < count && is_handle(item = PyTuple_GetItem(filters, (Py_ssize_t)taken));)
        handles[taken++] = (struct handle *)item;
    struct handle *result = taken == count ? handle_new((PyTypeObject *)type) : NULL;
    if (result && handle_run(handles, count, (struct job){combine, &order, false, true, NULL}) == 0)
        handle_adopt(result, order.out);
    else
        Py_CLEAR(result);
    PyMem_Free(handles);
    return (PyObject *)result;
}

static int change(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error)
{
    const struct order *order = context;
    if (is(order->how, "merge"))
        return scalebloom_merge(filters[0], filters[count - 1], order->rate, error);
    if (is(order->how, "overlay"))
        return scalebloom_overlay(filters[0], filters[count - 1], error);
    if (is(order->how, "time"))
        return scalebloom_set_time(*filters, order->number);
    if (is(order->how, "window"))
        return scalebloom_set_window(*filters, order->other, order->number, error);
    return is(order->how, "clear") ? scalebloom_clear(*filters) : scalebloom_sync(*filters, error);
}

PyObject *call_change(PyObject *self, PyObject *arguments)
{
    struct order order = {0};
    PyObject *other = self;
    if (!PyArg_ParseTuple(arguments, "s|OdO&O&", &order.how, &other, &order.rate, to_unsigned,
                          &order.number, to_unsigned, &order.other) ||
        !is_handle(other))
        return NULL;
    struct handle *both[] = {(struct handle *)self, (struct handle *)other};
    struct job job = {change, &order, true, !is(order.how, "time"), NULL};
    return handle_run(both, 1 + (other != self), job) ? NULL : Py_NewRef(Py_None);
}

static int store(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error)
{
    (void)count;
    struct order *order = context;
    if (order->bytes)
        return scalebloom_save(*filters, order->bytes, order->format, error);
    /* The size is taken under the same lock as the bytes, since another thread may be adding. */
    int status = scalebloom_to_bytes(*filters, order->format, NULL, 0, &order->size, error);
    char *bytes = status ? NULL : malloc(order->size);
    order->bytes = bytes;
    return status   ? status
           : !bytes ? SCALEBLOOM_ENOMEM
                    : scalebloom_to_bytes(*filters, order->format, bytes, order->size, &order->size,
                                          error);
}

PyObject *call_store(PyObject *self, PyObject *arguments)
{
    struct order order = {0};
    PyObject *given = NULL, *path = NULL;
    if (!PyArg_ParseTuple(arguments, "i|O", &order.format, &given) ||
        (given && !PyUnicode_FSConverter(given, &path)))
        return NULL;
    order.bytes = path ? PyBytes_AsString(path) : NULL;
    struct handle *handle = (struct handle *)self;
    int status = handle_run(&handle, 1, (struct job){store, &order, false, true, given});
    if (path) {
        Py_DECREF(path);
        return status ? NULL : Py_NewRef(Py_None);
    }
    PyObject *bytes =
        status ? NULL : PyBytes_FromStringAndSize(order.bytes, (Py_ssize_t)order.size);
    free((char *)order.bytes);
    return bytes;
}

struct figures {
    bool measures;
    scalebloom_info info;
    char hash_name[256];
    unsigned long long count, capacity, bits, seed, stages;
    double epsilon, growth, tightening, rate;
};

static int gather(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error)
{
    (void)count, (void)error;
    const scalebloom *filter = *filters;
    struct figures *figures = context;
    *figures = (struct figures){
        .info.size = sizeof figures->info,
        .count = scalebloom_count(filter),
        .capacity = scalebloom_capacity(filter),
        .bits = scalebloom_bits(filter),
        .seed = scalebloom_seed(filter),
        .stages = scalebloom_stages(filter),
        .epsilon = scalebloom_epsilon(filter),
        .growth = scalebloom_growth(filter),
        .tightening = scalebloom_tightening(filter),
        .rate = figures->measures ? scalebloom_rate(filter) : 0,
    };
    int status = scalebloom_get_info(filter, &figures->info);
    (void)snprintf(figures->hash_name, sizeof figures->hash_name, "%s", figures->info.hash_name);
    return status;
}

PyObject *call_figures(PyObject *self, PyObject *measures)
{
    struct figures all = {.measures = measures == Py_True};
    struct handle *handle = (struct handle *)self;
    if (handle_run(&handle, 1, (struct job){gather, &all, false, all.measures, NULL}))
        return NULL;
    const scalebloom_info *info = &all.info;
    scalebloom_scheme_info scheme = {.size = sizeof scheme};
    scalebloom_get_scheme_info((int)info->scheme, &scheme);
    return Py_BuildValue(
        "sssKKKKKKKKKIIIdddd",
        info->growing || info->scheme == SCALEBLOOM_SCHEME_SEALED ? scheme.kind : "fixed",
        scalebloom_scheme_name((int)info->scheme), all.hash_name, all.count, all.capacity, all.bits,
        all.seed, all.stages, (unsigned long long)info->n, (unsigned long long)info->bytes,
        (unsigned long long)info->window, (unsigned long long)info->time, info->shards, info->flags,
        info->read_only, all.epsilon, all.growth, all.tightening, all.rate);
}

static int compare(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error)
{
    (void)count, (void)context, (void)error;
    return scalebloom_equals(filters[0], filters[1]);
}

PyObject *call_equals(PyObject *self, PyObject *other)
{
    struct handle *both[] = {(struct handle *)self, (struct handle *)other};
    int status =
        is_handle(other) ? handle_run(both, 2, (struct job){compare, NULL, false, true, NULL}) : -1;
    return status < 0 ? NULL : PyBool_FromLong(status);
}

PyObject *call_estimate(PyObject *module, PyObject *arguments)
{
    (void)module;
    struct settings settings;
    uint64_t keys = 0, n = 0, bytes = 0;
    double rate = 0;
    scalebloom_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&O&d", to_settings, &settings, to_unsigned, &keys,
                          to_unsigned, &n, &rate))
        return NULL;
    if (n ? scalebloom_estimate_bytes(&bytes, keys, n, rate, &settings.options, &error)
          : scalebloom_estimate_fixed_bytes(&bytes, keys, rate, &settings.options, &error))
        return raise_error(&error, NULL);
    return PyLong_FromUnsignedLongLong(bytes);
}

static PyObject *names_of(const char *(*name_of)(int))
{
    PyObject *names = PyList_New(0);
    for (int id = 1; names && name_of(id); id++) {
        PyObject *name = PyUnicode_FromString(name_of(id));
        if (!name || PyList_Append(names, name))
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

PyObject *call_names(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return Py_BuildValue("sNN", scalebloom_version(), names_of(scalebloom_scheme_name),
                         names_of(scalebloom_format_name));
}
