#include "handle.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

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

PyObject *raise_closed(void)
{
    PyErr_SetString(PyExc_ValueError, "the filter is closed");
    return NULL;
}

struct handle *handle_new(PyTypeObject *type)
{
    struct handle *handle = (struct handle *)PyType_GenericAlloc(type, 0);
    if (!handle)
        return NULL;
    handle->turnstile = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    handle->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    return handle;
}

void handle_adopt(struct handle *handle, scalebloom *filter)
{
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(filter, &info);
    handle->filter = filter;
    handle->follows_clock = info.window && (info.flags & SCALEBLOOM_UNIX_TIME);
    handle->is_open = true;
}

/* If the clock has gone back by more than the window, nothing would expire until it had caught up.
 */
static void follow_clock(scalebloom *filter)
{
    uint64_t now = (uint64_t)time(NULL);
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(filter, &info);
    if (info.time > now && info.time - now > info.window)
        scalebloom_set_window(filter, 0, now, NULL);
    if (info.time < now)
        scalebloom_set_time(filter, now);
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t) * (struct handle *const *)a,
              right = (uintptr_t) * (struct handle *const *)b;
    return (left > right) - (left < right);
}

/* Every thread locks in the order of the addresses, so none can wait for another in a ring. */
static void lock_all(struct handle **sorted, size_t count, const struct handle *changed)
{
    qsort(sorted, count, sizeof(struct handle *), compare_addresses);
    for (size_t i = 0; i < count; i++) {
        struct handle *handle = sorted[i];
        if (i && handle == sorted[i - 1])
            continue;
        pthread_mutex_lock(&handle->turnstile);
        if (handle == changed || handle->follows_clock)
            pthread_rwlock_wrlock(&handle->lock);
        else
            pthread_rwlock_rdlock(&handle->lock);
        pthread_mutex_unlock(&handle->turnstile);
    }
}

/* A short call keeps the GIL if it can, since getting that back from a busy thread is slow. */
static bool try_lock(struct handle *handle, bool changes)
{
    if (pthread_mutex_trylock(&handle->turnstile))
        return false;
    int status = changes || handle->follows_clock ? pthread_rwlock_trywrlock(&handle->lock)
                                                  : pthread_rwlock_tryrdlock(&handle->lock);
    pthread_mutex_unlock(&handle->turnstile);
    return status == 0;
}

static void unlock_all(struct handle *const *sorted, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!i || sorted[i] != sorted[i - 1])
            pthread_rwlock_unlock(&sorted[i]->lock);
}

static int run_if_open(struct handle *const *handles, scalebloom **filters, size_t count,
                       struct job job, scalebloom_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!(filters[i] = handles[i]->filter)) {
            (void)snprintf(error->message, sizeof error->message, "the filter is closed");
            return SCALEBLOOM_EINVAL;
        }
        if (handles[i]->follows_clock)
            follow_clock(filters[i]);
    }
    return job.run(filters, count, job.context, error);
}

int handle_run(struct handle *const *handles, size_t count, struct job job)
{
    void *few[2], **room = count > 1 ? PyMem_Calloc(count, 2 * sizeof *room) : few;
    if (!room) {
        PyErr_NoMemory();
        return -1;
    }
    struct handle **sorted = (struct handle **)room;
    scalebloom **filters = (scalebloom **)(room + count);
    for (size_t i = 0; i < count; i++)
        (sorted[i] = handles[i])->long_calls++;
    bool is_locked = count == 1 && !job.is_long && try_lock(*handles, job.changes_first);
    PyThreadState *thread = is_locked ? NULL : PyEval_SaveThread();
    if (!is_locked)
        lock_all(sorted, count, job.changes_first ? handles[0] : NULL);
    scalebloom_error error;
    error.system_errno = 0;
    *error.message = '\0';
    int status = run_if_open(handles, filters, count, job, &error);
    unlock_all(sorted, count);
    if (thread)
        PyEval_RestoreThread(thread);
    for (size_t i = 0; i < count; i++)
        handles[i]->long_calls--;
    if (room != few)
        PyMem_Free(room);
    if (status >= 0)
        return status;
    error.code = status;
    raise_error(&error, job.path);
    return -1;
}

static int sync_and_free(scalebloom *const *filters, size_t count, void *context,
                         scalebloom_error *error)
{
    (void)count;
    struct handle *handle = context;
    /* A child of a fork leaves the file to its parent. */
    int status = handle->syncer == getpid() ? scalebloom_sync(*filters, error) : 0;
    if (status)
        return status;
    scalebloom_free(*filters);
    handle->filter = NULL;
    return 0;
}

int handle_close(struct handle *handle)
{
    if (!handle->is_open)
        return 0;
    handle->is_open = false;
    if (handle_run(&handle, 1,
                   (struct job){sync_and_free, handle, true, handle->syncer != 0, NULL})) {
        handle->is_open = true;
        return -1;
    }
    PyBuffer_Release(&handle->viewed);
    return 0;
}

void handle_dealloc(PyObject *self)
{
    struct handle *handle = (struct handle *)self;
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    if (handle_close(handle)) {
        PyErr_WriteUnraisable(NULL);
        scalebloom_free(handle->filter);
    }
    PyErr_Restore(type, value, traceback);
    PyTypeObject *own = Py_TYPE(self);
    (PyType_IS_GC(own) ? PyObject_GC_Del : PyObject_Free)(self);
    Py_DECREF(own);
}
