/* Arrays and streams of arrays, through Arrow's C data interface. These structs are its ABI. */
#include "batch.h"

#include <errno.h>

struct schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct schema **children, *dictionary;
    void (*release)(struct schema *schema);
    void *owner;
};

struct array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct array **children, *dictionary;
    void (*release)(struct array *array);
    void *owner;
};

struct stream {
    int (*get_schema)(struct stream *stream, struct schema *out);
    int (*get_next)(struct stream *stream, struct array *out);
    const char *(*get_last_error)(struct stream *stream);
    void (*release)(struct stream *stream);
    void *owner;
};

/* The types that hold keys, by how their formats start. */
static const struct {
    const char *format;
    int type;
    uint8_t width;
    bool is_signed;
    int64_t scale;
} types[] = {
    {"c", INTEGERS, 1, true, 0},         {"C", INTEGERS, 1, false, 0},
    {"s", INTEGERS, 2, true, 0},         {"S", INTEGERS, 2, false, 0},
    {"i", INTEGERS, 4, true, 0},         {"I", INTEGERS, 4, false, 0},
    {"l", INTEGERS, 8, true, 0},         {"L", INTEGERS, 8, false, 0},
    {"f", FLOATS, 4, false, 0},          {"g", FLOATS, 8, false, 0},
    {"u", OFFSETS, 4, false, 0},         {"U", OFFSETS, 8, false, 0},
    {"z", OFFSETS, 4, false, 0},         {"Z", OFFSETS, 8, false, 0},
    {"vu", VIEWS, 16, false, 0},         {"vz", VIEWS, 16, false, 0},
    {"w:", BINARY, 0, false, 0},         {"n", NULLS, 0, false, 0},
    {"tdD", TIMES, 4, true, 1},          {"tdm", TIMES, 8, true, -86400000},
    {"tss", TIMES, 8, true, 1000000000}, {"tsm", TIMES, 8, true, 1000000},
    {"tsu", TIMES, 8, true, 1000},       {"tsn", TIMES, 8, true, 1},
};

static struct validity validity_of(const struct array *array, size_t first)
{
    return (struct validity){array->null_count ? array->buffers[0] : NULL, first};
}

/* With no array it only checks the type. `skipped` is the offset of a struct that it is in. */
static int describe(struct column *column, const struct schema *schema, const struct array *array,
                    size_t skipped)
{
    for (const char *name = schema->name;; skipped = 0) {
        size_t i = 0;
        while (i < sizeof types / sizeof *types &&
               strncmp(schema->format, types[i].format, strlen(types[i].format)) != 0)
            i++;
        if (i == sizeof types / sizeof *types)
            return CALL_HELPER("refuse_arrow_type", "sz", schema->format, name) ? 0 : -1;
        column->type = (unsigned)types[i].type;
        column->width =
            column->type == BINARY ? strtoul(schema->format + 2, NULL, 10) : types[i].width;
        column->is_signed = types[i].is_signed;
        column->scale = types[i].scale;
        column->stride = (ptrdiff_t)column->width;
        column->count = array ? (size_t)array->length : 0;
        if (column->count && column->type != NULLS) {
            column->own = validity_of(array, skipped + (size_t)array->offset);
            column->items = (const char *)array->buffers[1] + column->own.first * column->width;
            column->data = array->buffers + 2;
        }
        if (!(schema = schema->dictionary))
            return 0;
        if (!(column = column->dictionary = PyMem_Calloc(1, sizeof *column)))
            return PyErr_NoMemory() ? 0 : -1;
        array = array ? array->dictionary : NULL;
    }
}

static int add_array(struct columns *columns, const struct schema *schema,
                     const struct array *array)
{
    bool is_struct = strcmp(schema->format, "+s") == 0 && schema->child_count;
    for (int64_t i = 0; i < (is_struct ? schema->child_count : 1); i++) {
        struct column *column = columns_add(columns);
        size_t offset = is_struct && array ? (size_t)array->offset : 0;
        if (!column || describe(column, is_struct ? schema->children[i] : schema,
                                is_struct && array ? array->children[i] : array, offset))
            return -1;
        if (is_struct && array) {
            column->count = (size_t)array->length;
            column->of_row = validity_of(array, offset);
        }
    }
    return 0;
}

int columns_add_arrow(struct columns *columns, PyObject *schema, PyObject *array)
{
    const struct schema *type = PyCapsule_GetPointer(schema, "arrow_schema");
    const struct array *values = type ? PyCapsule_GetPointer(array, "arrow_array") : NULL;
    if (values && !(type->release && values->release))
        PyErr_SetString(PyExc_ValueError, "the Arrow array has been released");
    return !values || PyErr_Occurred() ? -1 : add_array(columns, type, values);
}

/* A stream may wait for threads of its own that need the GIL. */
#define WITHOUT_GIL(statement)                        \
    do {                                              \
        PyThreadState *thread_ = PyEval_SaveThread(); \
        statement;                                    \
        PyEval_RestoreThread(thread_);                \
    } while (0)

int batch_take_stream(struct batch *batch, PyObject *capsule)
{
    struct stream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream)
        return -1;
    struct schema schema = {0};
    struct columns columns = {0};
    int failure = EINVAL;
    if (stream->release)
        WITHOUT_GIL(failure = stream->get_schema(stream, &schema));
    /* The types are checked first, so that a stream that is refused loses no batch. */
    int status = failure ? -1 : add_array(&columns, &schema, NULL);
    for (struct array array = {0}; !status;) {
        columns_free(&columns);
        WITHOUT_GIL(failure = stream->get_next(stream, &array));
        if (failure || !array.release)
            break;
        status = add_array(&columns, &schema, &array) || batch_take_columns(batch, &columns);
        ASIDE(array.release(&array));
    }
    columns_free(&columns);
    const char *cause = failure && stream->release ? stream->get_last_error(stream) : NULL;
    if (failure)
        PyErr_Format(PyExc_OSError, "the Arrow stream failed: %s",
                     cause ? cause : strerror(failure));
    if (schema.release)
        ASIDE(schema.release(&schema));
    if (stream->release)
        ASIDE(WITHOUT_GIL(stream->release(stream)));
    return failure || status ? -1 : 0;
}
