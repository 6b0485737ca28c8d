/* A filter as a Python object, and the rules by which threads share it.
 *
 * A short call runs with the GIL and no other lock. A long one lets the GIL go and takes the
 * filter's lock, and while any such call is under way the short ones take it too. No Python code
 * runs under that lock, so an iterator or a finaliser may call back into the filter. */
#ifndef SRC_HANDLE_H
#define SRC_HANDLE_H

#include <Python.h>
#include <pthread.h>
#include <scalebloom.h>

struct handle {
    PyObject base;
    /* The GIL guards these four. The filter outlives every call that began while it was open. */
    bool is_open;
    size_t long_calls;
    bool follows_clock; /* its window is in Unix time */
    Py_buffer viewed;   /* what a view's bits lie in */
    /* Whoever waits for the lock holds this, so neither lookups nor adds can starve the other. */
    pthread_mutex_t turnstile;
    pthread_rwlock_t lock;
    scalebloom *filter;
    pid_t syncer; /* the process that opened its file, or 0 */
};

/* A piece of work on some filters. It uses no Python object, and returns the library's status. */
struct job {
    int (*run)(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error);
    void *context;
    bool changes_first, is_long;
    PyObject *path; /* for an OSError, or NULL */
};

/* Gives the job's status, or -1 with an exception set. */
int handle_run(struct handle *const *handles, size_t count, struct job job);

/* Whether a short call may use the filter at once. */
static inline bool handle_is_free(const struct handle *handle)
{
    return handle->is_open && !handle->long_calls && !handle->follows_clock;
}

/* An add or a remove gives only a status, so the message for a refusal is asked for afterwards. */
static inline int explain_refusal(const scalebloom *filter, int status, scalebloom_error *error)
{
    if (error && (status == SCALEBLOOM_ELIMIT || status == SCALEBLOOM_EREADONLY))
        scalebloom_check_growth(filter, error);
    return status;
}

/* These two set the exception, and return NULL. */
PyObject *raise_error(const scalebloom_error *error, PyObject *path);
PyObject *raise_closed(void);

/* A closed one, or NULL with an exception set. */
struct handle *handle_new(PyTypeObject *type);
void handle_adopt(struct handle *handle, scalebloom *filter);

/* Syncs it if it has a file, and frees it. Returns -1 with an exception set if the sync failed, and
 * it then stays open. */
int handle_close(struct handle *handle);
void handle_dealloc(PyObject *self);

#endif
