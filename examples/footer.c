/* Gives a data file a filter of just the right size, though its writer does not know beforehand how
 * many keys will come. It keeps a digest of 16 bytes for each key, and builds the filter last. */
#include <scalebloom.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_ROWS = 100000
};

static scalebloom_error error;

static void check(int status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", *error.message ? error.message : scalebloom_strerror(status));
        exit(1);
    }
}

int main(void)
{
    scalebloom *filter;
    static scalebloom_digest digests[MOST_ROWS];
    size_t rows = 0;
    for (char key[32]; rows < 76543; rows++) {
        scalebloom_key field = {key, (size_t)sprintf(key, "row-%zu", rows)};
        check(scalebloom_hash_for(NULL, &field, 1, 1, &digests[rows]));
    }

    check(scalebloom_create_fixed(&filter, rows, 0.01, NULL, &error));
    check(scalebloom_add_digests(filter, digests, rows, NULL, NULL));
    size_t size;
    check(scalebloom_to_bytes(filter, SCALEBLOOM_FORMAT_NATIVE, NULL, 0, &size, &error));
    void *footer = malloc(size);
    check(footer ? 0 : SCALEBLOOM_ENOMEM);
    check(scalebloom_to_bytes(filter, SCALEBLOOM_FORMAT_NATIVE, footer, size, &size, &error));

    /* A reader asks the footer where it lies. */
    scalebloom *view;
    check(scalebloom_view(&view, footer, size, NULL, &error));
    printf("%zu rows, %.1f bits each\n", rows, 8 * (double)size / (double)rows);
    printf("row-7: %s\n", scalebloom_has(view, "row-7", 5) ? "probably" : "no");
    scalebloom_free(view);
    free(footer);
    scalebloom_free(filter);
    return 0;
}
