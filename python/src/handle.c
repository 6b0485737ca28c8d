#include "handle.h"

#include <errno.h>
#include <stdarg.h>

int refuse(scalebloom_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return error->code = SCALEBLOOM_EINVAL;
}

PyObject *raise_error(const scalebloom_error *error, PyObject *path)
{
    PyObject *message = PyUnicode_DecodeFSDefault(
        *error->message ? error->message : scalebloom_strerror(error->code));
    if (!message)
        return NULL;
    if (error->code == SCALEBLOOM_EIO || error->code == SCALEBLOOM_EBUSY) {
        int number = error->code == SCALEBLOOM_EBUSY ? EAGAIN : error->system_errno;
        PyObject *arguments = Py_BuildValue("iOO", number, message, path ? path : Py_None);
        if (arguments)
            PyErr_SetObject(PyExc_OSError, arguments);
        Py_XDECREF(arguments);
    } else {
        bool lacks_room = error->code == SCALEBLOOM_ENOMEM || error->code == SCALEBLOOM_ELIMIT;
        PyErr_SetObject(lacks_room ? PyExc_MemoryError : PyExc_ValueError, message);
    }
    Py_DECREF(message);
    return NULL;
}

void handle_learn_key_type(struct handle *handle, int key_type)
{
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(handle->filter, &info);
    bool must_ask =
        info.scheme == SCALEBLOOM_SCHEME_PARQUET || info.scheme == SCALEBLOOM_SCHEME_GUAVA;
    handle->key_type = info.key_type           ? (int)info.key_type
                       : !key_type && must_ask ? KEYS_UNKNOWN
                                               : key_type;
}

PyObject *handle_new(PyObject *type, scalebloom *filter, int key_type, size_t max_bytes)
{
    struct handle *handle = (struct handle *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (!handle) {
        scalebloom_free(filter);
        return NULL;
    }
    scalebloom_info info = {.size = sizeof info};
    scalebloom_scheme_info scheme = {.size = sizeof scheme};
    scalebloom_get_info(filter, &info);
    scalebloom_get_scheme_info((int)info.scheme, &scheme);
    handle->turnstile = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    handle->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    handle->filter = filter;
    handle->max_bytes = max_bytes;
    handle->follows_clock = info.flags & SCALEBLOOM_UNIX_TIME;
    handle->folds = info.flags & (SCALEBLOOM_IGNORE_CASE | SCALEBLOOM_TRIM);
    handle->is_foreign = scheme.format > SCALEBLOOM_FORMAT_NATIVE;
    handle_learn_key_type(handle, key_type);
    return (PyObject *)handle;
}

void handle_dealloc(PyObject *self)
{
    struct handle *handle = (struct handle *)self;
    scalebloom_free(handle->filter);
    PyBuffer_Release(&handle->viewed);
    PyTypeObject *type = Py_TYPE(self);
    type->tp_free(self);
    Py_DECREF(type);
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t) * (struct handle *const *)a,
              right = (uintptr_t) * (struct handle *const *)b;
    return (left > right) - (left < right);
}

static bool is_repeat(const struct visit *visit, size_t index)
{
    return index && visit->handles[index] == visit->handles[index - 1];
}

static bool lock(const struct visit *visit, struct handle *handle, bool waits)
{
    if ((waits ? pthread_mutex_lock : pthread_mutex_trylock)(&handle->turnstile))
        return false;
    int status = (handle == visit->changed || handle->follows_clock
                      ? waits ? pthread_rwlock_wrlock : pthread_rwlock_trywrlock
                  : waits ? pthread_rwlock_rdlock
                          : pthread_rwlock_tryrdlock)(&handle->lock);
    pthread_mutex_unlock(&handle->turnstile);
    return status == 0;
}

static void count_visit(const struct visit *visit, size_t step)
{
#ifdef Py_GIL_DISABLED
    (void)visit, (void)step;
#else
    for (size_t i = 0; i < visit->count; i++)
        visit->handles[i]->visits += step;
#endif
}

bool visit_begin(struct visit *visit)
{
    count_visit(visit, 1);
    /* A short call keeps the GIL if it can, since getting that back from a busy thread is slow. */
    if (visit->is_long || visit->count > 1 || !lock(visit, *visit->handles, false)) {
        visit->thread = PyEval_SaveThread();
        /* Every thread locks in the order of the addresses, so none can wait in a ring. */
        qsort(visit->handles, visit->count, sizeof(struct handle *), compare_addresses);
        for (size_t i = 0; i < visit->count; i++)
            if (!is_repeat(visit, i))
                lock(visit, visit->handles[i], true);
    }
    for (size_t i = 0; i < visit->count; i++) {
        struct handle *handle = visit->handles[i];
        time_t now = handle->follows_clock ? time(NULL) : 0;
        if (!handle->filter)
            return !refuse(&visit->error, "the filter is closed");
        if (now) {
            /* A long call may change the window's time. */
            handle->second = visit->is_long ? 0 : now;
            scalebloom_follow_clock(handle->filter, (uint64_t)now, NULL);
        }
    }
    return !(visit->changed && visit->changed->is_inherited &&
             refuse(&visit->error, "another process opened the filter, so this one's changes "
                                   "would be lost; open it with shared=True"));
}

int visit_end(struct visit *visit, int status)
{
    for (size_t i = 0; i < visit->count; i++)
        if (!is_repeat(visit, i))
            pthread_rwlock_unlock(&visit->handles[i]->lock);
    if (visit->thread)
        PyEval_RestoreThread(visit->thread);
    count_visit(visit, SIZE_MAX);
    if (status >= 0)
        return status;
    visit->error.code = status;
    raise_error(&visit->error, visit->path);
    return -1;
}
