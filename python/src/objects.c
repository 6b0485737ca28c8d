/* Python's objects as keys. A tuple is a key of several fields. */
#include "batch.h"

enum {
    PREFETCH_AHEAD = 16,
    /* Other threads get the GIL, and Ctrl-C is heard, after this many keys. */
    KEYS_BETWEEN_PAUSES = 1 << 18
};

/* A run, and the objects in which its fields lie. */
struct holder {
    struct batch *batch;
    size_t room, held_count, next_pause;
    PyObject *held[MAX_FIELDS];
    struct run run;
};

static inline void put_bytes(struct holder *holder, size_t at, PyObject *owner, const void *data,
                             size_t size)
{
    holder->run.fields[at] = (scalebloom_key){data, size};
    holder->held[holder->held_count++] = Py_NewRef(owner);
}

static inline int put_integer(struct holder *holder, size_t at, PyObject *integer)
{
    int overflow = 0;
    long long small = value_of(integer, &overflow);
    uint64_t number = overflow ? PyLong_AsUnsignedLongLong(integer) : (uint64_t)small;
    if (overflow && PyErr_Occurred()) {
        PyErr_SetString(PyExc_OverflowError, "an integer key must fit in 64 bits; use str(key)");
        return -1;
    }
    scalebloom_error error;
    if (run_put_number(&holder->run, holder->batch, at, number, !overflow && small < 0, &error))
        return raise_error(&error, NULL) ? 0 : -1;
    return 0;
}

/* Returns 1 for a value of any other type. */
static int put_plain(struct holder *holder, size_t at, PyObject *value)
{
    Py_ssize_t size = 0;
    if (PyUnicode_Check(value)) {
        const char *text = PyUnicode_AsUTF8AndSize(value, &size);
        put_bytes(holder, at, value, text, (size_t)size);
        return text ? 0 : -1;
    }
    if (PyLong_Check(value) && !PyBool_Check(value))
        return put_integer(holder, at, value);
    if (PyBytes_Check(value))
        put_bytes(holder, at, value, PyBytes_AS_STRING(value), (size_t)PyBytes_GET_SIZE(value));
    else if (value == Py_None || (PyFloat_Check(value) && isnan(PyFloat_AS_DOUBLE(value))))
        run_put_null(&holder->run, at);
    else
        return 1;
    return 0;
}

/* Gives a value that put_plain takes, or a bytearray for bytes that are not text. */
static PyObject *plain_value(PyObject *value, bool is_foreign)
{
    double real = PyFloat_Check(value) ? PyFloat_AS_DOUBLE(value) : NAN;
    if (fabs(real) <= MAX_WHOLE_FLOAT && real == floor(real))
        return PyLong_FromLongLong((long long)real);
    if (PyByteArray_Check(value) || PyMemoryView_Check(value))
        return PyBytes_FromObject(value);
    /* NumPy's arrays and booleans offer an index too. */
    if (PyIndex_Check(value) && !PySequence_Check(value) &&
        !strstr(Py_TYPE(value)->tp_name, "bool"))
        return PyNumber_Index(value);
    return CALL_HELPER("plain_value", "Oi", value, is_foreign);
}

static int put_value(struct holder *holder, size_t at, PyObject *value)
{
    int status = put_plain(holder, at, value);
    if (status <= 0)
        return status;
    PyObject *plain = plain_value(value, holder->batch->handle->is_foreign);
    status = plain ? put_plain(holder, at, plain) : -1;
    if (status > 0)
        put_bytes(holder, at, plain, PyByteArray_AsString(plain),
                  (size_t)PyByteArray_Size(plain) | binary_mark(holder->batch));
    Py_XDECREF(plain);
    return status < 0 ? -1 : 0;
}

static int flush(struct holder *holder, size_t next_width)
{
    int status = holder->run.count ? batch_take_run(holder->batch, &holder->run) : 0;
    for (size_t i = 0, count = holder->held_count; i < count; i++)
        Py_DECREF(holder->held[i]);
    holder->held_count = 0;
    holder->room = run_start(&holder->run, next_width);
    if (status || holder->batch->done < holder->next_pause)
        return status;
    holder->next_pause += KEYS_BETWEEN_PAUSES;
    PyEval_RestoreThread(PyEval_SaveThread());
    return PyErr_CheckSignals();
}

static int put_row(struct holder *holder, PyObject *key)
{
    struct run *run = &holder->run;
    size_t width = PyTuple_Check(key) ? (size_t)PyTuple_GET_SIZE(key) : 1;
    if (!width || width > MAX_FIELDS) {
        PyErr_Format(PyExc_ValueError, "a key has from 1 to %d fields, not %zu", MAX_FIELDS, width);
        return -1;
    }
    int status = width != run->width || run->count == holder->room ? flush(holder, width) : 0;
    size_t words = run->words;
    for (size_t i = 0; !status && i < width; i++)
        status = put_value(holder, run->count * width + i,
                           PyTuple_Check(key) ? PyTuple_GET_ITEM(key, (Py_ssize_t)i) : key);
    run->words = status ? words : run->words;
    run->count += !status;
    return status;
}

/* Takes the commonest keys straight from a list, as long as they come and the run has room. This
 * runs no Python code, so under the GIL the list cannot change. */
static size_t put_usual(struct holder *holder, PyObject *const *items, size_t count)
{
    struct run *run = &holder->run;
    const bool takes_integers = takes_words(holder->batch->key_type);
    const size_t first = run->count, end = run->width == 1 ? Py_MIN(count, RUN_ROWS - first) : 0;
    size_t taken = 0;
    for (int overflow = 0; taken < end; taken++) {
        PyObject *key = items[taken];
        if (taken + PREFETCH_AHEAD < count)
            __builtin_prefetch(items[taken + PREFETCH_AHEAD]);
        if (PyUnicode_CheckExact(key) && PyUnicode_IS_COMPACT_ASCII(key)) {
            put_bytes(holder, first + taken, key, (PyASCIIObject *)key + 1,
                      (size_t)PyUnicode_GET_LENGTH(key));
            continue;
        }
        if (!takes_integers || !PyLong_CheckExact(key))
            break;
        uint64_t number = (uint64_t)value_of(key, &overflow);
        if (overflow)
            break;
        run_put_number(run, holder->batch, first + taken, number, false, NULL);
    }
    run->count += taken;
    return taken;
}

static void start(struct holder *holder, struct batch *batch)
{
    holder->batch = batch;
    holder->held_count = 0;
    holder->next_pause = KEYS_BETWEEN_PAUSES;
    holder->room = run_start(&holder->run, 1);
}

/* The keys that came before an exception are taken, as a set takes them. */
static int finish(struct holder *holder)
{
    if (!PyErr_Occurred())
        return flush(holder, 1);
    ASIDE(flush(holder, 1));
    return -1;
}

int batch_take_one(struct batch *batch, PyObject *key)
{
    struct holder holder;
    start(&holder, batch);
    put_row(&holder, key);
    return finish(&holder);
}

static int take_list(struct holder *holder, PyObject *list)
{
    int status = batch_reserve(holder->batch, (size_t)Py_SIZE(list));
    for (Py_ssize_t at = 0; !status && at < Py_SIZE(list); at++) {
        PyObject *const *items = PySequence_Fast_ITEMS(list);
        at += (Py_ssize_t)put_usual(holder, items + at, (size_t)(Py_SIZE(list) - at));
        PyObject *key = at < Py_SIZE(list) ? Py_NewRef(items[at]) : NULL;
        status = key ? put_row(holder, key) : 0;
        Py_XDECREF(key);
    }
    return finish(holder);
}

int batch_take_iterable(struct batch *batch, PyObject *keys)
{
    struct holder holder;
    start(&holder, batch);
#ifndef Py_GIL_DISABLED
    if (PyList_CheckExact(keys))
        return take_list(&holder, keys);
#endif
    if (PyTuple_CheckExact(keys))
        return take_list(&holder, keys);
    PyObject *iterator = PyObject_GetIter(keys), *key = NULL;
    for (int status = iterator ? 0 : -1; !status && (key = PyIter_Next(iterator)); Py_DECREF(key))
        status = put_usual(&holder, &key, 1) ? 0 : put_row(&holder, key);
    Py_XDECREF(iterator);
    return finish(&holder);
}
