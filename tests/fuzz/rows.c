/* Feeds libFuzzer's inputs to the command's parsers. The first byte picks the options. */
#include "common/arguments.h"
#include "input/cutter.h"
#include "input/parser.h"

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size);

static const struct arguments choices[] = {
    {.given = 0},
    {.given = OPTION(HEADER)},
    {.given = OPTION(KEY), .key = "2"},
    {.given = OPTION(KEY), .key = "id,1"},
    {.given = OPTION(CSV)},
    {.given = OPTION(CSV) | OPTION(KEY), .key = "2-"},
    {.given = OPTION(WORDS) | OPTION(KEY), .key = "3", .time_key = "1-2"},
    {.given = OPTION(ZERO) | OPTION(KEY), .key = "1"},
    {.given = OPTION(CSV) | OPTION(KEY), .key = "1", .time_key = "2", .time_format = "%F %T %z"},
    {.given = OPTION(JSON_KEY), .json_keys = {"a.b", "c[0]"}, .json_key_count = 2, .time_key = "t"},
};

/* Records lie within the text, in order, and each ends with its terminator. */
static void check_records(const struct batch *batch)
{
    for (size_t i = 0, end = 0; i < batch->count; i++) {
        struct record record = batch->records[i];
        if (record.start < end || (end = record.start + record.size) > batch->text.size ||
            batch->text.bytes[end - 1] != batch->layout->dialect.terminator)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    static struct batch batch;
    static struct parser parser;
    static char dash[] = "-";
    static char *const paths[] = {dash, NULL};
    int ends[2];
    if (!size || pipe(ends) || write(ends[1], data + 1, size - 1) < 0)
        return 0;
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
    struct arguments arguments = choices[*data % 16 % (sizeof choices / sizeof *choices)];
    arguments.given |= *data & 16 ? OPTION(LENIENT) : 0;
    parser.keys.settings =
        (scalebloom_options){.size = sizeof(scalebloom_options),
                             .flags = *data & 32 ? SCALEBLOOM_IGNORE_CASE | SCALEBLOOM_TRIM : 0,
                             .key_type = (*data & 96) == 64 ? SCALEBLOOM_KEYS_INT32 : 0};
    parser.keys.trims = *data & 32;
    struct cutter cutter = {.arguments = &arguments, .paths = paths};
    do {
        cutter_cut(&cutter, &batch, 0);
        parser_parse(&parser, &batch);
        check_records(&batch);
    } while (!batch.state && !batch.ends_input);
    layout_free(batch.layout);
    source_close(&cutter.source);
    free(cutter.rest.bytes);
    return 0;
}
