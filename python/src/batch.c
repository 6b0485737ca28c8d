#include "batch.h"

#include "key.h"

#include <endian.h>
#include <string.h>

enum {
    /* Taking the GIL back from a busy thread costs milliseconds, so the pieces are large. Ctrl-C is
     * heard between them. */
    DIGESTS_A_PIECE = 1 << 15,
    ITEMS_A_PIECE = 1 << 22,
    /* Fewer keys are not worth letting it go. */
    LONG_PIECE = 1024
};

struct piece {
    enum action action;
    const struct column *column; /* or NULL for the digests */
    const scalebloom_digest *digests;
    size_t first, count;
    bool *answers;
};

static int act(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error)
{
    (void)count;
    const struct piece *piece = context;
    int status = piece->column ? act_on_column(*filters, piece->action, piece->column, piece->first,
                                               piece->count, piece->answers, error)
                               : act_on_digests(*filters, piece->action, piece->digests,
                                                piece->count, piece->answers);
    return explain_refusal(*filters, status, error);
}

static int take_piece(struct batch *batch, struct piece piece)
{
    piece.action = batch->action;
    if (batch->answers) {
        Py_ssize_t before = PyByteArray_Size(batch->answers);
        if (PyByteArray_Resize(batch->answers, before + (Py_ssize_t)piece.count))
            return -1;
        piece.answers = (bool *)PyByteArray_AsString(batch->answers) + before;
    }
    struct job job = {act, &piece, batch->action != ASK, piece.count >= LONG_PIECE, NULL};
    return handle_run(&batch->handle, 1, job) ? -1 : PyErr_CheckSignals();
}

int batch_take_column(struct batch *batch, const struct column *column)
{
    for (size_t at = 0; at < column->count; at += ITEMS_A_PIECE)
        if (take_piece(batch,
                       (struct piece){.column = column,
                                      .first = at,
                                      .count = Py_MIN(column->count - at, (size_t)ITEMS_A_PIECE)}))
            return -1;
    return 0;
}

/* Takes one of the struct module's codes, such as "<q", "10s" or "8w". */
static bool describe(struct column *column, const char *format)
{
    bool is_little = htole16(1) == 1;
    column->is_swapped =
        *format == '<' ? !is_little : (*format == '>' || *format == '!') && is_little;
    format += strspn(format, "@=<>!");
    const char *code = format + strspn(format, "0123456789");
    if (!*code || code[1])
        return false;
    column->is_signed = strchr("bhilqn", *code) != NULL;
    column->type = *code == 's' ? PADDED_BYTES : *code == 'w' ? PADDED_UCS4 : INTEGERS;
    return column->type != INTEGERS || (code == format && strchr("bhilqnBHILQN", *code));
}

/* Returns 1 if it is not an array of keys that can be read in place. Its items may still be keys.
 */
static int take_buffer(struct batch *batch, PyObject *keys)
{
    Py_buffer buffer;
    /* A masked array's buffer has the masked items too. */
    if (!PyObject_CheckBuffer(keys) || PyObject_HasAttrString(keys, "mask"))
        return 1;
    if (PyObject_GetBuffer(keys, &buffer, PyBUF_RECORDS_RO)) {
        PyErr_Clear();
        return 1;
    }
    struct column column = {.items = buffer.buf, .width = (size_t)buffer.itemsize};
    int status = 1;
    if (buffer.ndim == 1 && buffer.format && describe(&column, buffer.format)) {
        column.count = (size_t)buffer.shape[0];
        column.stride = buffer.strides ? buffer.strides[0] : buffer.itemsize;
        status = batch_take_column(batch, &column);
    }
    PyBuffer_Release(&buffer);
    return status;
}

/* Each key is hashed as it comes, so none is kept. Hashing is safe beside any call but closing. */
static size_t hash_some(const struct handle *handle, PyObject *iterator, scalebloom_digest *digests)
{
    size_t count = 0;
    for (PyObject *item = NULL; count < DIGESTS_A_PIECE && (item = PyIter_Next(iterator));
         count++) {
        struct key key;
        bool is_taken = key_of(item, &key) && (handle->is_open || raise_closed());
        if (is_taken)
            scalebloom_hash(handle->filter, key.bytes.data, key.bytes.size, &digests[count]);
        Py_XDECREF(key.copy);
        Py_DECREF(item);
        if (!is_taken)
            break;
    }
    return count;
}

static int take_iterable(struct batch *batch, PyObject *keys)
{
    PyObject *iterator = PyObject_GetIter(keys);
    if (!iterator)
        return -1;
    scalebloom_digest *digests = PyMem_Malloc(DIGESTS_A_PIECE * sizeof *digests);
    int status = digests || PyErr_NoMemory() ? 0 : -1;
    for (size_t count = DIGESTS_A_PIECE; !status && count == DIGESTS_A_PIECE;) {
        count = hash_some(batch->handle, iterator, digests);
        /* The keys that came before an exception are taken, as a set takes them. */
        PyObject *type = NULL, *value = NULL, *traceback = NULL;
        PyErr_Fetch(&type, &value, &traceback);
        status = take_piece(batch, (struct piece){.digests = digests, .count = count});
        if (type && !status) {
            PyErr_Restore(type, value, traceback);
            status = -1;
        } else {
            Py_XDECREF(type);
            Py_XDECREF(value);
            Py_XDECREF(traceback);
        }
    }
    PyMem_Free(digests);
    Py_DECREF(iterator);
    return status;
}

PyObject *batch_run(struct handle *handle, enum action action, PyObject *keys, bool wants_answers)
{
    if (is_one_key(keys)) {
        raise_type("a batch is an iterable or an array of keys", keys);
        return NULL;
    }
    struct batch batch = {handle, action, NULL};
    if (!handle->is_open)
        return raise_closed();
    if (wants_answers && !(batch.answers = PyByteArray_FromStringAndSize("", 0)))
        return NULL;
    int status = take_buffer(&batch, keys);
    if (status > 0 && !PyList_CheckExact(keys))
        status = batch_take_arrow(&batch, keys);
    if (status > 0)
        status = take_iterable(&batch, keys);
    if (!wants_answers)
        return status ? NULL : Py_NewRef(Py_None);
    PyObject *bytes = status ? NULL : PyMemoryView_FromObject(batch.answers);
    PyObject *booleans = bytes ? PyObject_CallMethod(bytes, "cast", "s", "?") : NULL;
    Py_XDECREF(bytes);
    Py_DECREF(batch.answers);
    return booleans;
}
