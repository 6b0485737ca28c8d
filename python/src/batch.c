#include "batch.h"

enum {
    /* Taking the GIL back from a busy thread costs milliseconds, so the pieces are large. Ctrl-C is
     * heard between them. */
    ROWS_A_PIECE = 1 << 22,
    /* Fewer keys are not worth letting it go. */
    LONG_PIECE = 1024
};

PyObject *call_helper(const char *name, PyObject *arguments)
{
    /* An import takes longer than most helpers, even of a module that is loaded. */
    PyObject *title = arguments ? PyUnicode_FromString("scalebloom._values") : NULL;
    PyObject *module = title ? PyImport_GetModule(title) : NULL;
    if (title && !module && !PyErr_Occurred())
        module = PyImport_Import(title);
    Py_XDECREF(title);
    PyObject *function = module ? PyObject_GetAttrString(module, name) : NULL;
    PyObject *result = function ? PyObject_Call(function, arguments, NULL) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return result;
}

int batch_reserve(struct batch *batch, size_t rows)
{
    Py_ssize_t size = (Py_ssize_t)(batch->done + rows);
    if (!batch->store || size <= PyByteArray_GET_SIZE(batch->store))
        return 0;
    int status = PyByteArray_Resize(batch->store, size);
    batch->answers = (bool *)PyByteArray_AS_STRING(batch->store);
    return status;
}

static struct visit visit_for(struct batch *batch, bool is_long)
{
    bool changes = batch->action != ASK || batch->times;
    return (struct visit){changes ? batch->handle : NULL, &batch->handle, 1, .is_long = is_long};
}

int batch_take_run(struct batch *batch, struct run *run)
{
    if (batch_reserve(batch, run->count))
        return -1;
    struct visit visit = visit_for(batch, false);
    return VISIT(&visit, run_act(run, batch, batch->handle->filter, &visit.error));
}

int batch_take_columns(struct batch *batch, const struct columns *columns)
{
    size_t rows = columns->count ? columns->all->count : 0;
    for (size_t at = 0; at < rows; at += ROWS_A_PIECE) {
        size_t count = Py_MIN(rows - at, (size_t)ROWS_A_PIECE);
        if (batch_reserve(batch, count))
            return -1;
        struct visit visit = visit_for(batch, count >= LONG_PIECE);
        int status = VISIT(&visit, columns_act(columns, at, count, batch, &visit.error));
        if (status && visit.error.code == NO_SUCH_KEY)
            PyErr_SetString(PyExc_TypeError, visit.error.message);
        if (status || PyErr_CheckSignals())
            return -1;
    }
    return 0;
}

/* Each column is an array with its scale, or Arrow's two capsules. */
static int take_tuple(struct batch *batch, PyObject *tuple)
{
    struct columns columns = {0};
    int status = 0;
    for (Py_ssize_t i = 0; !status && i < PyTuple_GET_SIZE(tuple); i++) {
        PyObject *first = NULL, *second = NULL;
        status = !PyArg_ParseTuple(PyTuple_GET_ITEM(tuple, i), "OO", &first, &second) ? -1
                 : PyLong_Check(second)
                     ? columns_add_buffer(&columns, first, PyLong_AsLongLong(second))
                     : columns_add_arrow(&columns, first, second);
    }
    if (!status)
        status = batch_take_columns(batch, &columns);
    columns_free(&columns);
    return status;
}

/* The caller can then tell which keys the filter has taken. */
static void note_progress(PyObject *answers, size_t done)
{
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(CALL_HELPER("note_progress", "OOn", value, answers, (Py_ssize_t)done));
    PyErr_Restore(type, value, traceback);
}

static PyObject *answers_of(const struct batch *batch, PyObject *wrap)
{
    if (!batch->store)
        return Py_NewRef(Py_None);
    if (PyByteArray_Resize(batch->store, (Py_ssize_t)batch->done))
        return NULL;
    if (wrap != Py_None)
        return PyObject_CallFunction(wrap, "Os", batch->store, "?");
    /* The view is ours alone, and only its name for the bytes changes, as cast() would do it. */
    PyObject *view = PyMemoryView_FromObject(batch->store);
    if (view)
        PyMemoryView_GET_BUFFER(view)->format = (char *)"?";
    return view;
}

static PyObject *take_all(struct batch *batch, PyObject *source, PyObject *wrap, bool is_read)
{
    int status = PyCapsule_CheckExact(source)            ? batch_take_stream(batch, source)
                 : is_read && PyTuple_CheckExact(source) ? take_tuple(batch, source)
                                                         : batch_take_iterable(batch, source);
    if (!status && batch->times && batch->done != batch->time_count) {
        PyErr_Format(PyExc_ValueError, "there are fewer keys than the %zu times",
                     batch->time_count);
        status = -1;
    }
    if (!status)
        return answers_of(batch, wrap);
    PyObject *answers = NULL;
    ASIDE(answers = answers_of(batch, wrap));
    if (answers && batch->action != ASK)
        note_progress(answers, batch->done);
    Py_XDECREF(answers);
    return NULL;
}

/* NumPy's arrays of numbers and of strings need nothing of read_batch, which would take as long as
 * a short batch. Gives what that would, or NULL with no exception. */
static PyObject *read_usual_array(PyObject *keys, bool wants_answers)
{
    Py_buffer buffer;
    if (strcmp(Py_TYPE(keys)->tp_name, "numpy.ndarray") != 0)
        return NULL;
    if (PyObject_GetBuffer(keys, &buffer, PyBUF_RECORDS_RO)) {
        PyErr_Clear();
        return NULL;
    }
    bool is_usual = buffer.ndim == 1 && !strchr(buffer.format, 'Z') &&
                    strchr("bBhHiIlLqQfdw", buffer.format[strlen(buffer.format) - 1]);
    PyBuffer_Release(&buffer);
    return is_usual ? Py_BuildValue("((Oi))NO", keys, 0,
                                    wants_answers ? CALL_HELPER("numpy_wrapper", "()")
                                                  : Py_NewRef(Py_None),
                                    Py_None)
                    : NULL;
}

PyObject *batch_run(struct handle *handle, enum action action, PyObject *keys, PyObject *times,
                    bool wants_answers)
{
    struct batch batch = {handle, action, .key_type = handle->key_type};
    bool is_plain =
        !times && (PyList_CheckExact(keys) || PyTuple_CheckExact(keys) ||
                   PyAnySet_CheckExact(keys) || PyGen_CheckExact(keys) || PyRange_Check(keys));
    PyObject *source = keys, *wrap = Py_None, *result = NULL;
    Py_buffer clock = {0};
    PyObject *read = is_plain || times ? NULL : read_usual_array(keys, wants_answers);
    if (!is_plain && !read && !PyErr_Occurred())
        read = CALL_HELPER("read_batch", "OOO", handle, keys, times ? times : Py_None);
    if (is_plain || (read && PyArg_ParseTuple(read, "OOz*", &source, &wrap, &clock))) {
        batch.times = clock.buf;
        batch.time_count = (size_t)clock.len / sizeof *batch.times;
        if (!wants_answers || (batch.store = PyByteArray_FromStringAndSize("", 0)))
            result = take_all(&batch, source, wrap, !is_plain);
    }
    Py_XDECREF(batch.store);
    if (read) {
        PyBuffer_Release(&clock);
        ASIDE(Py_DECREF(read));
    }
    return result;
}
