/* A filter as a Python object, and the rules by which threads share it.
 *
 * A call visits its filters under their locks, and a long one lets the GIL go meanwhile. No Python
 * code runs in a visit, so an iterator or a finaliser may call back into the filter. While nobody
 * visits a filter, the GIL alone is enough for a short call. */
#ifndef SRC_HANDLE_H
#define SRC_HANDLE_H

#include <Python.h>
#include <pthread.h>
#include <scalebloom.h>
#include <stdatomic.h>
#include <time.h>

/* An integer is refused, since its width must be asked for. */
#define KEYS_UNKNOWN (-1)

struct handle {
    PyObject base;
    scalebloom *_Atomic filter; /* NULL once it is closed */
    size_t visits;              /* under the GIL, where there is one */
    size_t max_bytes;           /* which the library does not give back */
    _Atomic int key_type;
    _Atomic time_t second; /* when its window last followed the clock */
    bool follows_clock, folds, is_foreign;
    bool is_inherited; /* its file is the parent process's */
    Py_buffer viewed;  /* what a view's bits lie in */
    /* Whoever waits for the lock holds this, so neither lookups nor adds can starve the other. */
    pthread_mutex_t turnstile;
    pthread_rwlock_t lock;
};

/* Gives the filter if a short call may use it without a visit. */
static inline scalebloom *handle_if_free(const struct handle *handle)
{
#ifdef Py_GIL_DISABLED
    (void)handle;
    return NULL;
#else
    return handle->visits || (handle->follows_clock && time(NULL) != handle->second)
               ? NULL
               : handle->filter;
#endif
}

struct visit {
    struct handle *changed;  /* or NULL */
    struct handle **handles; /* all of them, which the visit sorts */
    size_t count;
    bool is_long;
    PyObject *path; /* for an OSError, or NULL */
    PyThreadState *thread;
    scalebloom_error error;
};

bool visit_begin(struct visit *visit);
int visit_end(struct visit *visit, int status);

/* Gives the status of `call`, which uses no Python object, or -1 with an exception set. */
#define VISIT(visit, call) visit_end(visit, visit_begin(visit) ? (call) : SCALEBLOOM_EINVAL)

/* Fills `error`, and returns SCALEBLOOM_EINVAL. */
int refuse(scalebloom_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the exception, and returns NULL. */
PyObject *raise_error(const scalebloom_error *error, PyObject *path);

/* Takes the filter over. `key_type` counts if the filter has none of its own. */
PyObject *handle_new(PyObject *type, scalebloom *filter, int key_type, size_t max_bytes);
void handle_learn_key_type(struct handle *handle, int key_type);
void handle_dealloc(PyObject *self);

#endif
