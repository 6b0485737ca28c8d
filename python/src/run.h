/* A run of rows on their way to the library. Objects and columns both come this way. */
#ifndef SRC_RUN_H
#define SRC_RUN_H

#include "handle.h"

#include <endian.h>

enum {
    RUN_ROWS = 512,
    MAX_FIELDS = 1024,
    MAX_DIGITS = 20
};

/* Past this, a double cannot tell one integer from the next. */
#define MAX_WHOLE_FLOAT 0x1p53

enum action {
    ADD,
    ASK,
    REMOVE,
    HASH /* its answers say which rows have a key */
};

struct batch {
    struct handle *handle;
    enum action action;
    int key_type;
    size_t done;           /* the rows that are dealt with */
    bool *answers;         /* or NULL if none are wanted */
    PyObject *store;       /* the bytearray that they lie in, or NULL */
    const uint64_t *times; /* or NULL */
    size_t time_count;
    scalebloom_digest *digests; /* where HASH puts the next */
};

struct run {
    size_t width, count;
    size_t nulls, words; /* the fields that are null, and those that are all of a `numbers` item */
    scalebloom_key fields[MAX_FIELDS];
    uint64_t numbers[MAX_FIELDS];
    char digits[MAX_FIELDS][MAX_DIGITS];
};

static inline size_t run_start(struct run *run, size_t width)
{
    run->width = width;
    run->count = run->nulls = run->words = 0;
    return width <= MAX_FIELDS / RUN_ROWS ? RUN_ROWS : MAX_FIELDS / width;
}

static inline void run_put_null(struct run *run, size_t at)
{
    run->fields[at] = (scalebloom_key){NULL, SCALEBLOOM_NULL_FIELD};
    run->nulls++;
}

/* Only scalebloom_hash_rows takes the mark, and a filter that folds is always given to it. */
static inline size_t binary_mark(const struct batch *batch)
{
    return batch->handle->folds ? SCALEBLOOM_BINARY_FIELD : 0;
}

static inline bool takes_words(int key_type)
{
    return key_type == SCALEBLOOM_KEYS_UNSAID || key_type == SCALEBLOOM_KEYS_INT64;
}

/* PyLong_AsLongLongAndOverflow, without the call for an integer of one digit, as most ids are. */
static inline long long value_of(PyObject *integer, int *overflow)
{
    *overflow = 0;
#if PY_VERSION_HEX >= 0x030c0000
    if (PyUnstable_Long_IsCompact((PyLongObject *)integer))
        return PyUnstable_Long_CompactValue((PyLongObject *)integer);
#else
    if (Py_SIZE(integer) == 1)
        return ((PyLongObject *)integer)->ob_digit[0];
#endif
    return PyLong_AsLongLongAndOverflow(integer, overflow);
}

int run_put_other_number(struct run *run, int key_type, size_t at, uint64_t number,
                         bool is_negative, scalebloom_error *error);

/* `number` is in two's complement, so signed and unsigned integers share their bytes as in C. */
static inline int run_put_number(struct run *run, const struct batch *batch, size_t at,
                                 uint64_t number, bool is_negative, scalebloom_error *error)
{
    if (!takes_words(batch->key_type))
        return run_put_other_number(run, batch->key_type, at, number, is_negative, error);
    run->numbers[at] = htole64(number);
    run->fields[at] = (scalebloom_key){&run->numbers[at], sizeof number | binary_mark(batch)};
    run->words++;
    return 0;
}

/* Acts on the run, and moves `batch->done` past the rows that it has answered. */
int run_act(struct run *run, struct batch *batch, scalebloom *filter, scalebloom_error *error);

/* Sets `*count` to the digests that it has dealt with. */
int act_on_digests(scalebloom *filter, enum action action, const scalebloom_digest *digests,
                   size_t *count, bool *answers);

/* Fills `error` for a status that a call for keys has given, and returns the status. */
int explain(const scalebloom *filter, int status, scalebloom_error *error);

#endif
