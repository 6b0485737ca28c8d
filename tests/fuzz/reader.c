/* A libFuzzer target for the reader of format FUZZ_FORMAT. scripts/fuzz builds and runs it. */
#include "../reseal.h"

#include <nettle/base64.h>
#include <scalebloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef FUZZ_FORMAT
#define FUZZ_FORMAT SCALEBLOOM_FORMAT_NATIVE
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const scalebloom_options options = {
    .size = sizeof options, .max_bytes = 1 << 20, .flags = SCALEBLOOM_WITHOUT_HASHER};

struct input {
    const unsigned char *data;
    size_t size;
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static int read_input(void *context, void *buffer, size_t capacity, size_t *got)
{
    struct input *input = context;
    *got = capacity < input->size ? capacity : input->size;
    memcpy(buffer, input->data, *got);
    input->data += *got;
    input->size -= *got;
    return 0;
}

static void require_native_round_trip(const scalebloom *filter)
{
    size_t size = 0;
    scalebloom *again = NULL;
    require(scalebloom_to_bytes(filter, 0, NULL, 0, &size, NULL) == 0);
    void *bytes = malloc(size);
    require(scalebloom_to_bytes(filter, 0, bytes, size, &size, NULL) == 0);
    require(scalebloom_view(&again, bytes, size, &options, NULL) == 0 &&
            scalebloom_equals(filter, again));
    scalebloom_free(again);
    free(bytes);
}

/* These schemes' rates are measured with millions of lookups, which would leave time for few
 * inputs. */
static void require_sound_rate(const scalebloom *filter)
{
    scalebloom_info info = {.size = sizeof info};
    require(scalebloom_get_info(filter, &info) == 0);
    bool is_sampled =
        info.scheme >= SCALEBLOOM_SCHEME_GUAVA && info.scheme <= SCALEBLOOM_SCHEME_DCSO;
    double rate = is_sampled ? scalebloom_expected_rate(filter) : scalebloom_rate(filter);
    require(rate >= 0 && rate <= 1);
}

/* Whatever loads must be a working filter. */
static void exercise(scalebloom *filter, struct input input)
{
    size_t size = 0;
    scalebloom_info info = {.size = sizeof info};
    require(scalebloom_get_info(filter, &info) == 0);
    bool is_table = info.scheme == SCALEBLOOM_SCHEME_TABLE;
    /* A journal is not written back, and a table's reader settles its parts' times. */
    bool may_differ = info.format == SCALEBLOOM_FORMAT_NATIVE &&
                      (input.data[19] || info.window ||
                       input.data[8] != 1 + is_table + 2 * (info.scheme > SCALEBLOOM_SCHEME_TABLE));
    /* Only the low byte of DCSO's version counts, and the others are written back as zeros. */
    may_differ |=
        info.format == SCALEBLOOM_FORMAT_DCSO && memcmp(input.data + 1, (char[7]){0}, 7) != 0;
    if (FUZZ_FORMAT != SCALEBLOOM_FORMAT_JSON && !may_differ) {
        void *bytes = malloc(input.size);
        int status = scalebloom_to_bytes(filter, FUZZ_FORMAT, bytes, input.size, &size, NULL);
        require(status ? FUZZ_FORMAT == SCALEBLOOM_FORMAT_BLOOMJ
                       : size == input.size && memcmp(bytes, input.data, size) == 0);
        free(bytes);
    }
    require_sound_rate(filter);
    require(scalebloom_expected_rate(filter) >= 0 && scalebloom_expected_rate(filter) <= 1);
    if (!is_table || !info.journal_bytes)
        require_native_round_trip(filter);
    scalebloom *copy = NULL;
    require(scalebloom_copy(&copy, filter, NULL) == 0);
    scalebloom_clear(copy);
    /* Enough keys to make a small table grow. One whose slots lie may lose them, and may come to
     * have counts that no file can. */
    for (uint64_t i = 0; i < (is_table ? 120 : 8); i++) {
        scalebloom_digest digest = {i, 0};
        require(scalebloom_add_digest(filter, digest) < 0 ||
                scalebloom_has_digest(filter, digest) || is_table);
        scalebloom_add_digest(copy, (scalebloom_digest){0, i});
        scalebloom_remove_digest(filter, (scalebloom_digest){i / 2, 0});
        scalebloom_set_time(filter, info.time + i * (info.window / 40 + 1));
    }
    scalebloom *both = NULL;
    scalebloom_intersect(&both, filter, copy, NULL);
    scalebloom_free(both);
    scalebloom_merge(filter, copy, scalebloom_union_rate(filter, copy), NULL);
    scalebloom_overlay(copy, filter, NULL);
    if (!is_table) {
        require_native_round_trip(filter);
        require_native_round_trip(copy);
    }
    scalebloom_free(copy);
}

static void try_input(struct input input)
{
    scalebloom_error error;
    scalebloom *filter = NULL, *streamed = NULL;
    struct input rest = input;
    int status =
        scalebloom_from_bytes(&filter, input.data, input.size, FUZZ_FORMAT, &options, &error);
    require(!status || error.code == status);
    scalebloom_read(&streamed, FUZZ_FORMAT, read_input, &rest, &options, NULL);
    if (!status) {
        require(streamed && scalebloom_equals(filter, streamed));
        exercise(filter, input);
    }
    scalebloom_free(filter);
    scalebloom_free(streamed);

    /* A view that skips its checksum gets whatever bits the input has. */
    scalebloom_options unverified = options;
    unverified.flags |= SCALEBLOOM_NO_VERIFY;
    if (scalebloom_view(&filter, input.data, input.size, &unverified, NULL) == 0) {
        for (uint64_t i = 0; i < 64; i++)
            scalebloom_has_digest(filter, (scalebloom_digest){i, 0});
        require_sound_rate(filter);
        require(!(scalebloom_union_rate(filter, filter) < 0));
        scalebloom_free(filter);
    }
}

static void try_in_envelope(struct input input)
{
    char *text = malloc(BASE64_ENCODE_RAW_LENGTH(input.size) + 64);
    size_t size =
        (size_t)sprintf(text, "{\"$\":%s,\"data\":\"",
                        input.data[0] == 'D' ? "\"distillate\",\"v\":5" : "\"scalebloom\",\"v\":1");
    base64_encode_raw(text + size, input.size, input.data);
    size += BASE64_ENCODE_RAW_LENGTH(input.size);
    size += (size_t)sprintf(text + size, "\"}");
    try_input((struct input){(unsigned char *)text, size});
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_input((struct input){data, size});
    if (size == 0 || FUZZ_FORMAT >= SCALEBLOOM_FORMAT_BLOOMJ)
        return 0;
    unsigned char *sealed = memcpy(malloc(size), data, size);
    reseal(sealed, size);
    (FUZZ_FORMAT == SCALEBLOOM_FORMAT_JSON ? try_in_envelope
                                           : try_input)((struct input){sealed, size});
    free(sealed);
    return 0;
}
