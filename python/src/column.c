#include "column.h"

enum {
    /* Arrow keeps a string up to this size in its view. */
    INLINE_BYTES = 12,
    /* The room for the UTF-8 of a run of NumPy's strings. */
    TEXT_BYTES = 64 << 10
};

struct column *columns_add(struct columns *columns)
{
    if (columns->count == MAX_FIELDS) {
        PyErr_Format(PyExc_ValueError, "a key has at most %d fields", MAX_FIELDS);
        return NULL;
    }
    struct column *all = PyMem_Realloc(columns->all, (columns->count + 1) * sizeof *all);
    if (!all)
        return (struct column *)PyErr_NoMemory();
    columns->all = all;
    return memset(&all[columns->count++], 0, sizeof *all);
}

/* The buffer is a row of one of the struct module's codes, such as "<q", "10s" or "8w". */
int columns_add_buffer(struct columns *columns, PyObject *array, int64_t scale)
{
    struct column *column = columns_add(columns);
    if (!column || PyObject_GetBuffer(array, &column->buffer, PyBUF_RECORDS_RO))
        return -1;
    const Py_buffer *buffer = &column->buffer;
    const char order = *buffer->format, code = buffer->format[strlen(buffer->format) - 1];
    column->type = scale                        ? TIMES
                   : code == 's'                ? PADDED_BYTES
                   : code == 'w'                ? PADDED_UCS4
                   : code == 'x'                ? BINARY
                   : code == 'f' || code == 'd' ? FLOATS
                                                : INTEGERS;
    column->is_swapped = htole16(1) == 1 ? order == '>' || order == '!' : order == '<';
    column->is_signed = strchr("bhilqn", code) != NULL;
    column->scale = scale;
    column->items = buffer->buf;
    column->width = (size_t)buffer->itemsize;
    column->count = (size_t)*buffer->shape;
    column->stride = buffer->strides ? *buffer->strides : buffer->itemsize;
    return 0;
}

void columns_free(struct columns *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        PyBuffer_Release(&columns->all[i].buffer);
        for (struct column *next = columns->all[i].dictionary, *done = NULL; (done = next);) {
            next = done->dictionary;
            PyMem_Free(done);
        }
    }
    PyMem_Free(columns->all);
    *columns = (struct columns){0};
}

static inline uint64_t integer_at(const struct column *column, const char *item, size_t width)
{
    union {
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } raw;
    uint64_t value = 0;
    if (width == 8)
        value = (memcpy(&raw, item, 8), raw.u64);
    else if (width == 4)
        value = (memcpy(&raw, item, 4), raw.u32);
    else if (width == 2)
        value = (memcpy(&raw, item, 2), raw.u16);
    else
        value = (uint8_t)*item;
    if (column->is_swapped)
        value = __builtin_bswap64(value) >> (64 - 8 * width);
    uint64_t sign = (uint64_t)column->is_signed << (8 * width - 1);
    return (value ^ sign) - sign;
}

static inline size_t unpadded_size(const char *bytes, size_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return size;
}

/* Python's own encoder would need the GIL. Returns false for what is no character. */
static bool encode(const struct column *column, const char *item, unsigned char *out, size_t *size)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    /* Most text is ASCII, which this loop takes in vectors. */
    uint32_t all = 0;
    size_t at = column->width / 4;
#pragma omp simd reduction(| : all)
    for (size_t i = 0; i < at; i++) {
        uint32_t code;
        memcpy(&code, item + 4 * i, sizeof code);
        all |= code;
        out[i] = (unsigned char)code;
    }
    if (all < 0x80 && !column->is_swapped) {
        *size = unpadded_size((const char *)out, at);
        return true;
    }
    at = 0;
    for (const char *end = item + column->width; item < end; item += 4) {
        uint32_t code = (uint32_t)integer_at(column, item, 4);
        if (code < 0x80) {
            out[at++] = (unsigned char)code;
            continue;
        }
        if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
            return false;
        unsigned more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        out[at++] = (unsigned char)(leads[more] | code >> 6 * more);
        while (more--)
            out[at++] = (unsigned char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *size = unpadded_size((const char *)out, at);
    return true;
}

static inline bool is_valid(struct validity validity, size_t index)
{
    size_t bit = validity.first + index;
    return !validity.bits || validity.bits[bit / 8] >> bit % 8 & 1;
}

static inline const char *item_at(const struct column *column, size_t index)
{
    return column->items + (ptrdiff_t)index * column->stride;
}

/* What a run is being filled for. */
struct filling {
    struct run *run;
    const struct batch *batch;
    unsigned char *text; /* where the next string's UTF-8 goes */
    scalebloom_error *error;
};

static int put_float(const struct filling *to, size_t at, uint64_t bits, size_t width)
{
    float narrow = 0;
    double value = 0;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&value, &bits, sizeof value);
    value = width == sizeof narrow ? narrow : value;
    if (isnan(value)) {
        run_put_null(to->run, at);
        return 0;
    }
    if (fabs(value) <= MAX_WHOLE_FLOAT && value == (double)(int64_t)value)
        return run_put_number(to->run, to->batch, at, (uint64_t)(int64_t)value, value < 0,
                              to->error);
    refuse(to->error,
           "a float is a key only if it is a whole number up to 2**53, and %.17g is not; cast the "
           "column to strings",
           value);
    return NO_SUCH_KEY;
}

static int put_time(const struct filling *to, size_t at, int64_t time, int64_t scale)
{
    /* NumPy's NaT. */
    if (time == INT64_MIN) {
        run_put_null(to->run, at);
        return 0;
    }
    if (to->batch->handle->is_foreign) {
        refuse(to->error, "another program's scheme does not say what a timestamp or a date is; "
                          "cast the column to the integers that it stores");
        return NO_SUCH_KEY;
    }
    if (scale < 0)
        time = time / -scale - (time % -scale < 0);
    else if (__builtin_mul_overflow(time, scale, &time))
        return refuse(to->error, "a timestamp is a key only from 1677 to 2262; cast the column to "
                                 "dates or strings");
    return run_put_number(to->run, to->batch, at, (uint64_t)time, time < 0, to->error);
}

static inline __attribute__((always_inline)) int put_item(struct filling *to, size_t at,
                                                          const struct column *column, size_t index)
{
    const char *item = item_at(column, index);
    size_t size = column->width;
    uint64_t number = 0;
    uint32_t view[4];
    switch (column->type) {
    case INTEGERS:
        number = integer_at(column, item, size);
        return run_put_number(to->run, to->batch, at, number, column->is_signed && number >> 63,
                              to->error);
    case FLOATS:
        return put_float(to, at, integer_at(column, item, size), size);
    case TIMES:
        return put_time(to, at, (int64_t)integer_at(column, item, size), column->scale);
    case PADDED_UCS4:
        if (!encode(column, item, to->text, &size))
            return refuse(to->error, "string %zu is not valid Unicode", index);
        item = (const char *)to->text;
        to->text += size;
        break;
    case OFFSETS:
        number = integer_at(column, item, size);
        size = (size_t)(integer_at(column, item + size, size) - number);
        item = size ? (const char *)*column->data + number : "";
        break;
    case VIEWS:
        memcpy(view, item, sizeof view);
        size = view[0];
        item = size <= INLINE_BYTES ? item + 4 : (const char *)column->data[view[2]] + view[3];
        break;
    case PADDED_BYTES:
        size = unpadded_size(item, size);
        break;
    default:
        size |= binary_mark(to->batch);
    }
    to->run->fields[at] = (scalebloom_key){item, size};
    return 0;
}

static int put_from_dictionary(struct filling *to, size_t at, const struct column *column,
                               size_t index)
{
    for (; column->dictionary; column = column->dictionary) {
        index = (size_t)integer_at(column, item_at(column, index), column->width);
        if (index >= column->dictionary->count || column->dictionary->type == NULLS ||
            !is_valid(column->dictionary->own, index)) {
            run_put_null(to->run, at);
            return 0;
        }
    }
    return put_item(to, at, column, index);
}

/* Fills one field of each row. At a value that is no key, the run ends. */
static int put_column(struct filling *to, size_t field, const struct column *given, size_t first)
{
    /* A copy, which the compiler knows that no store of a field can change. */
    const struct column column = *given;
    const size_t count = to->run->count, width = to->run->width;
    for (size_t row = 0; row < count; row++) {
        size_t index = first + row, at = row * width + field;
        int status = 0;
        if (column.type == NULLS || !is_valid(column.own, index) || !is_valid(column.of_row, index))
            run_put_null(to->run, at);
        else
            status = column.dictionary ? put_from_dictionary(to, at, given, index)
                                       : put_item(to, at, &column, index);
        if (status) {
            to->run->count = row;
            to->run->words = 0;
            return status;
        }
    }
    return 0;
}

/* Returns 1 if the library has no call that takes the column as it lies. */
static int act_in_place(const struct column *column, size_t first, size_t count,
                        struct batch *batch)
{
    size_t width = column->width, done = count;
    bool is_array = !batch->handle->folds &&
                    (column->type == BINARY ||
                     (column->type == INTEGERS && width == 8 && takes_words(batch->key_type) &&
                      column->is_swapped == (htole16(1) != 1)));
    bool is_packed =
        column->type == OFFSETS && *column->data && (uintptr_t)column->items % width == 0;
    if (batch->action == REMOVE || batch->times || column->own.bits || column->of_row.bits ||
        column->dictionary || column->stride != (ptrdiff_t)width || !(is_array || is_packed))
        return 1;
    scalebloom *filter = batch->handle->filter;
    const void *items = item_at(column, first), *data = is_array ? NULL : *column->data;
    bool *answers = batch->answers ? batch->answers + batch->done : NULL;
    int status = 0;
    if (batch->action == ADD)
        status = is_array     ? scalebloom_add_array(filter, items, width, count, answers, &done)
                 : width == 4 ? scalebloom_add_packed32(filter, data, items, count, answers, &done)
                              : scalebloom_add_packed(filter, data, items, count, answers, &done);
    else
        (void)(is_array     ? scalebloom_has_array(filter, items, width, count, answers)
               : width == 4 ? scalebloom_has_packed32(filter, data, items, count, answers)
                            : scalebloom_has_packed(filter, data, items, count, answers));
    batch->done += done;
    return status;
}

int columns_act(const struct columns *columns, size_t first, size_t count, struct batch *batch,
                scalebloom_error *error)
{
    int status = columns->count == 1 ? act_in_place(columns->all, first, count, batch) : 1;
    if (status <= 0)
        return explain(batch->handle->filter, status, error);
    return (count >= 2 * AHEAD_ROWS && !batch->times ? columns_act_ahead : columns_act_in_runs)(
        columns, first, count, batch, error);
}

int columns_act_in_runs(const struct columns *columns, size_t first, size_t count,
                        struct batch *batch, scalebloom_error *error)
{
    struct run run;
    size_t text_each = 0, room = run_start(&run, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        text_each += columns->all[i].type == PADDED_UCS4 ? columns->all[i].width : 0;
    room = text_each * room <= TEXT_BYTES ? room : TEXT_BYTES / text_each + 1;
    unsigned char *text = malloc(room * text_each + 1);
    int status = text ? 0 : SCALEBLOOM_ENOMEM;
    for (size_t at = 0; at < count && !status; at += room) {
        struct filling filling = {&run, batch, text, error};
        run_start(&run, columns->count);
        run.count = Py_MIN(count - at, room);
        for (size_t i = 0; i < columns->count; i++) {
            int failure = put_column(&filling, i, &columns->all[i], first + at);
            status = failure ? failure : status;
        }
        int failure = run_act(&run, batch, batch->handle->filter, error);
        status = failure ? failure : status;
    }
    free(text);
    return status;
}
