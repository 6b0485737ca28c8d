#define _GNU_SOURCE /* memmem */
#include "input/parser.h"

#include "input/cutter.h"
#include "input/sniff.h"

static void hash_waiting(struct parser *parser, struct batch *batch)
{
    size_t count = parser->waiting_count;
    if (count)
        scalebloom_hash_many(parser->filter, parser->waiting, count,
                             batch->digests + batch->count - count);
    parser->waiting_count = parser->built_size = 0;
}

static inline void keep(struct parser *parser, struct batch *batch, struct record record,
                        scalebloom_key key)
{
    if (batch->count == batch->capacity)
        batch_grow(batch);
    batch->records[batch->count++] = record;
    parser->waiting[parser->waiting_count++] = key;
    if (parser->waiting_count == MOST_WAITING)
        hash_waiting(parser, batch);
}

/* A key that was built outside the text lasts only until the next one is. */
static void keep_any(struct parser *parser, struct batch *batch, struct record record,
                     scalebloom_key key)
{
    bool is_built = (uintptr_t)key.data - (uintptr_t)batch->text.bytes >= batch->text.size;
    if (is_built && key.size <= sizeof parser->built - parser->built_size) {
        key.data = memcpy(parser->built + parser->built_size, key.data, key.size);
        parser->built_size += key.size;
        is_built = false;
    }
    keep(parser, batch, record, key);
    if (is_built)
        hash_waiting(parser, batch);
}

static bool check_marks(const struct keys *keys, scalebloom_key line, struct fault *fault)
{
    if (line.size > 2 && memcmp(line.data, "\xff\xfe", 2) == 0 &&
        memchr(line.data, '\0', line.size))
        return sniff_text(line.data, line.size, fault);
    /* In other text the same character is a rare kind of space, and quotes make it surely so. */
    bool has_fields = keys->layout->by_columns || keys->layout->arguments->json_key_count;
    bool expects_marks = keys->layout->began_with_mark || (keys->skips_empty && !has_fields);
    return !expects_marks || !memmem(line.data, line.size, BYTE_ORDER_MARK, 3) ||
           (has_fields && memchr(line.data, '"', line.size)) ||
           FAIL(fault, "it has a byte order mark inside it, as when a file with no last newline is "
                       "joined to another; pass the files one by one");
}

/* Returns false if the input ends here, with a fault. */
static inline bool take_record(struct parser *parser, struct batch *batch, struct record record,
                               scalebloom_key key, bool has_odd_bytes)
{
    const struct arguments *arguments = batch->layout->arguments;
    struct fault fault;
    enum role role = ROLE_BAD_FILE;
    if (key.size > MAX_RECORD)
        fault_note(&fault, "it is longer than the limit of %d MiB", MAX_RECORD >> 20);
    else if (!has_odd_bytes || check_marks(&parser->keys, key, &fault))
        role = keys_find(&parser->keys, &key, &fault);
    if (role == ROLE_KEY) {
        keep_any(parser, batch, record, key);
    } else if (role == ROLE_KEYLESS ? arguments->keyless != KEYLESS_FAIL
                                    : role == ROLE_BAD_RECORD && is_lenient(arguments)) {
        batch_add_keyless(batch, record);
    } else if (role != ROLE_BLANK) {
        fault_note(&batch->fault, "%s", role == ROLE_KEYLESS ? "it has no key" : fault.message);
        batch->state = BATCH_BAD_LINE;
        return false;
    }
    return true;
}

static uint64_t count_newlines(const char *at, const char *end)
{
    uint64_t count = 0;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

static void split(struct parser *parser, struct batch *batch)
{
    const char *text = batch->text.bytes, *start = text + batch->begin,
               *end = text + batch->text.size;
    const size_t size = (size_t)(end - start);
    const bool is_raw = GIVEN(batch->layout->arguments, ZERO);
    /* Most text has neither byte that can start a byte order mark, and is spared the search. */
    const bool has_odd_bytes = !is_raw && (memchr(start, 0xef, size) || memchr(start, 0xff, size));
    parser->keys.layout = batch->layout;
    parser->keys.next_quote = NULL;
    parser->keys.end = end;
    const bool is_plain =
        keys_are_whole_records(&parser->keys) && !has_odd_bytes && size <= MAX_RECORD;
    const struct record *tall = (const void *)batch->tall_rows.bytes;
    size_t tall_left = batch->tall_rows.size / sizeof *tall;
    uint64_t lines = 0;
    for (const char *ending = NULL; start < end; start = ending + 1, lines++) {
        bool is_tall = tall_left && start == text + tall->start;
        ending = is_tall ? start + tall->size - 1
                         : memchr(start, is_raw ? '\0' : '\n', (size_t)(end - start));
        start = has_odd_bytes ? row_after_marks(start, ending) : start;
        struct record record = {(uint32_t)(start - text), (uint32_t)(ending + 1 - start)};
        scalebloom_key key = {start, is_raw ? record.size - 1 : row_size(start, ending)};
        if (is_plain && key.size)
            keep(parser, batch, record, key);
        else if (!take_record(parser, batch, record, key, has_odd_bytes))
            break;
        if (is_tall) {
            lines += count_newlines(start, ending);
            tall++, tall_left--;
        }
    }
    batch->lines += lines;
}

void parser_parse(struct parser *parser, struct batch *batch)
{
    if (batch->begin >= batch->text.size)
        return;
    split(parser, batch);
    hash_waiting(parser, batch);
    if (parser->looks_up)
        batch->hits =
            scalebloom_has_digests(parser->filter, batch->digests, batch->count, batch->answers);
    buffer_reset(&parser->keys.folded);
    buffer_reset(&parser->keys.joined);
    buffer_reset(&parser->keys.row.unquoted);
}
