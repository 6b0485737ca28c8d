/* The methods that work on a whole filter. */
#include "calls.h"

int to_handle(PyObject *object, void *out)
{
    *(PyObject **)out = object;
    for (const PyTypeObject *type = Py_TYPE(object); type; type = type->tp_base)
        if (type->tp_dealloc == handle_dealloc)
            return 1;
    PyErr_Format(PyExc_TypeError, "a Filter is needed, not %s", Py_TYPE(object)->tp_name);
    return 0;
}

static PyObject *none_unless(int status)
{
    return status ? NULL : Py_NewRef(Py_None);
}

/* They differ only in the library's call, and each takes the arguments that it needs. */
#define CHANGE(name, call)                                                                    \
    static PyObject *call_##name(PyObject *self, PyObject *arguments)                         \
    {                                                                                         \
        struct handle *own = (struct handle *)self, *other = own;                             \
        uint64_t now = 0, window = 0;                                                         \
        double rate = 0;                                                                      \
        if (!PyArg_ParseTuple(arguments, "|O&O&O&d", to_unsigned, &now, to_unsigned, &window, \
                              to_handle, &other, &rate))                                      \
            return NULL;                                                                      \
        struct visit visit = {own, (struct handle *[]){own, other}, 2, .is_long = true};      \
        return none_unless(VISIT(&visit, changed(own, call)));                                \
    }

/* A merge or another process may have given the filter a key type. */
static int changed(struct handle *handle, int status)
{
    handle_learn_key_type(handle, handle->key_type);
    return status;
}

CHANGE(clear, scalebloom_explain(own->filter, scalebloom_clear(own->filter), &visit.error))
CHANGE(merge, scalebloom_merge(own->filter, other->filter, rate, &visit.error))
CHANGE(overlay, scalebloom_overlay(own->filter, other->filter, &visit.error))
CHANGE(set_window, scalebloom_set_window(own->filter, window, now, &visit.error))
CHANGE(sync, scalebloom_sync(own->filter, &visit.error))
CHANGE(begin, scalebloom_begin(own->filter, &visit.error))
CHANGE(commit, scalebloom_commit(own->filter, &visit.error))
CHANGE(rollback, scalebloom_rollback(own->filter, &visit.error))
CHANGE(refresh, scalebloom_refresh(own->filter, &visit.error))

static PyObject *call_set_time(PyObject *self, PyObject *time)
{
    struct handle *own = (struct handle *)self;
    struct visit visit = {own, &own, 1, .is_long = false};
    uint64_t now = 0;
    return none_unless(!to_unsigned(time, &now) ||
                       VISIT(&visit, scalebloom_set_time(own->filter, now)));
}

static PyObject *call_save(PyObject *self, PyObject *arguments)
{
    struct handle *own = (struct handle *)self;
    struct visit visit = {NULL, &own, 1, .is_long = true};
    const char *path = NULL;
    int format = 0;
    return none_unless(!PyArg_ParseTuple(arguments, "yiO", &path, &format, &visit.path) ||
                       VISIT(&visit, scalebloom_save(own->filter, path, format, &visit.error)));
}

static PyObject *call_to_bytes(PyObject *self, PyObject *number)
{
    struct handle *own = (struct handle *)self;
    int format = (int)PyLong_AsLong(number);
    PyObject *bytes = NULL;
    /* The first round learns the size. Another thread may change that before the second. */
    for (size_t size = 0, room = 0;; room = size) {
        char *buffer = bytes ? PyBytes_AS_STRING(bytes) : NULL;
        struct visit visit = {NULL, &own, 1, .is_long = true};
        int status = SCALEBLOOM_EINVAL;
        if (visit_begin(&visit))
            status = scalebloom_to_bytes(own->filter, format, buffer, room, &size, &visit.error);
        status = visit_end(&visit, status == SCALEBLOOM_ESPACE ? 0 : status);
        if (!status && size == room)
            return bytes;
        Py_XDECREF(bytes);
        if (status || !(bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size)))
            return NULL;
    }
}

struct figures {
    scalebloom_info info;
    char hash_name[SCALEBLOOM_MAX_HASH_NAME + 1];
    unsigned long long capacity, bits, seed, stages;
    double rate, growth, tightening;
};

static int gather(const scalebloom *filter, struct figures *all)
{
    *all = (struct figures){.info.size = sizeof all->info,
                            .capacity = scalebloom_capacity(filter),
                            .bits = scalebloom_bits(filter),
                            .seed = scalebloom_seed(filter),
                            .stages = scalebloom_stages(filter),
                            .rate = scalebloom_epsilon(filter),
                            .growth = scalebloom_growth(filter),
                            .tightening = scalebloom_tightening(filter)};
    int status = scalebloom_get_info(filter, &all->info);
    (void)snprintf(all->hash_name, sizeof all->hash_name, "%s", all->info.hash_name);
    return status;
}

static PyObject *call_figures(PyObject *self, PyObject *unused)
{
    (void)unused;
    struct handle *own = (struct handle *)self;
    struct visit visit = {NULL, &own, 1, .is_long = false};
    struct figures all = {0};
    if (VISIT(&visit, gather(own->filter, &all)))
        return NULL;
    const scalebloom_info *info = &all.info;
    return Py_BuildValue(
        "sssKKKKKKKKIIidddOK", info->kind, scalebloom_scheme_name((int)info->scheme), all.hash_name,
        all.capacity, all.bits, all.seed, all.stages, (unsigned long long)info->n,
        (unsigned long long)info->bytes, (unsigned long long)info->window,
        (unsigned long long)info->time, info->shards, info->flags,
        own->key_type > 0 ? (int)own->key_type : 0, all.rate, all.growth, all.tightening,
        info->read_only ? Py_True : Py_False, (unsigned long long)own->max_bytes);
}

static PyObject *call_measure(PyObject *self, PyObject *unused)
{
    (void)unused;
    struct handle *own = (struct handle *)self;
    struct visit visit = {NULL, &own, 1, .is_long = true};
    double rate = 0;
    return VISIT(&visit, (rate = scalebloom_rate(own->filter), 0)) ? NULL
                                                                   : PyFloat_FromDouble(rate);
}

static PyObject *call_equals(PyObject *self, PyObject *object)
{
    struct handle *own = (struct handle *)self, *other = NULL;
    if (!to_handle(object, &other))
        return NULL;
    struct visit visit = {NULL, (struct handle *[]){own, other}, 2, .is_long = true};
    int status = VISIT(&visit, scalebloom_equals(own->filter, other->filter));
    return status < 0 ? NULL : PyBool_FromLong(status);
}

/* Gives NULL if it is closed already. */
static scalebloom *take_filter(struct handle *own)
{
    struct visit visit = {own, &own, 1, .is_long = false};
    visit_begin(&visit);
    scalebloom *filter = atomic_exchange(&own->filter, NULL);
    visit_end(&visit, 0);
    return filter;
}

static PyObject *call_free(PyObject *self, PyObject *unused)
{
    (void)unused;
    scalebloom *filter = take_filter((struct handle *)self);
    scalebloom_free(filter);
    if (filter)
        PyBuffer_Release(&((struct handle *)self)->viewed);
    Py_RETURN_NONE;
}

static int sync_and_free(struct handle *own, scalebloom_error *error)
{
    int status = scalebloom_sync(own->filter, error);
    if (!status)
        scalebloom_free(atomic_exchange(&own->filter, NULL));
    return status;
}

/* In one visit, so that no other thread's add comes between the two. */
static PyObject *call_sync_and_free(PyObject *self, PyObject *unused)
{
    (void)unused;
    struct handle *own = (struct handle *)self;
    struct visit visit = {own, &own, 1, .is_long = true};
    return none_unless(VISIT(&visit, sync_and_free(own, &visit.error)));
}

static void sync_after_success(int status, void *filter)
{
    scalebloom_error error;
    if (status || scalebloom_sync(filter, &error) != 0)
        (void)fprintf(stderr, "scalebloom: an open filter's last changes were not saved: %s\n",
                      status ? "the program failed" : error.message);
    scalebloom_free(filter);
}

/* Python tells nobody the status of a SystemExit, and only glibc tells it afterwards. */
static PyObject *call_close_at_exit(PyObject *self, PyObject *unused)
{
    (void)unused;
    scalebloom *filter = take_filter((struct handle *)self);
#ifdef __GLIBC__
    if (filter && on_exit(sync_after_success, filter) == 0)
        Py_RETURN_NONE;
#endif
    if (filter)
        sync_after_success(0, filter);
    Py_RETURN_NONE;
}

/* Called before other threads can have it. A visit for ever keeps changes off the quick
 * path. */
static PyObject *call_disown(PyObject *self, PyObject *unused)
{
    (void)unused;
    ((struct handle *)self)->is_inherited = true;
    ((struct handle *)self)->visits++;
    Py_RETURN_NONE;
}

/* clang-format off */
#define ENTRY(name, flags) {"_" #name, call_##name, METH_##flags, NULL}
PyMethodDef whole_methods[] = {
    ENTRY(clear, VARARGS), ENTRY(merge, VARARGS), ENTRY(overlay, VARARGS),
    ENTRY(set_window, VARARGS), ENTRY(sync, VARARGS), ENTRY(begin, VARARGS), ENTRY(commit, VARARGS),
    ENTRY(rollback, VARARGS), ENTRY(refresh, VARARGS), ENTRY(set_time, O), ENTRY(save, VARARGS),
    ENTRY(to_bytes, O), ENTRY(figures, NOARGS), ENTRY(measure, NOARGS), ENTRY(equals, O),
    ENTRY(free, NOARGS), ENTRY(sync_and_free, NOARGS),  ENTRY(close_at_exit, NOARGS), ENTRY(disown, NOARGS),
    {NULL, NULL, 0, NULL},
};
/* clang-format on */
