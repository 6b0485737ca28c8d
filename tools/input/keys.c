#include "input/keys.h"

#include "input/json.h"
#include "input/times.h"

#include <endian.h>
#include <sys/param.h>

static int hash(const struct keys *keys, const scalebloom_key *fields, size_t width, size_t count,
                scalebloom_digest *digests)
{
    return keys->filter ? scalebloom_hash_rows(keys->filter, fields, width, count, digests)
                        : scalebloom_hash_for(&keys->settings, fields, width, count, digests);
}

int keys_hash(struct keys *keys, size_t width, size_t count, scalebloom_digest *digests)
{
    scalebloom_key *fields = (void *)keys->fields.bytes;
    size_t size = width * count * sizeof *fields, used = 0;
    for (size_t i = 0; keys->built.size && i < width * count; i++) {
        if (!fields[i].data && fields[i].size != SCALEBLOOM_NULL_FIELD) {
            fields[i].data = keys->built.bytes + used;
            used += fields[i].size & ~SCALEBLOOM_BINARY_FIELD;
        }
    }
    int status = hash(keys, fields, width, count, digests);
    memmove(fields, keys->fields.bytes + size, keys->fields.size -= size);
    if (used)
        memmove(keys->built.bytes, keys->built.bytes + used, keys->built.size -= used);
    return status;
}

/* Only the library knows Unicode's other spaces, so it is asked whether it trims such a value away.
 */
static bool is_blank(const struct keys *keys, scalebloom_key value)
{
    scalebloom_key pair[] = {row_trim(value), {"", 0}};
    unsigned char first = pair->size ? *(const unsigned char *)pair->data : 0;
    scalebloom_digest digests[2];
    return !pair->size || (keys->trims && (first == 0xc2 || (first >= 0xe1 && first <= 0xe3)) &&
                           hash(keys, pair, 1, 2, digests) == 0 &&
                           memcmp(digests, digests + 1, sizeof *digests) == 0);
}

static bool parse_integer(scalebloom_key value, size_t width, uint64_t *number)
{
    value = row_trim(value);
    const char *at = value.data, *end = at + value.size;
    bool is_negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    bool is_sound = at < end;
    for (*number = 0; is_sound && at < end; at++)
        is_sound = *at >= '0' && *at <= '9' && !__builtin_mul_overflow(*number, 10, number) &&
                   !__builtin_add_overflow(*number, *at - '0', number);
    uint64_t most = UINT64_MAX >> (64 - 8 * width);
    is_sound &= *number <= (is_negative ? most / 2 + 1 : most);
    *number = htole64(is_negative ? -*number : *number);
    return is_sound;
}

bool keys_start_with_number(const struct keys *keys)
{
    scalebloom_key field = *(const scalebloom_key *)(void *)keys->fields.bytes;
    field.data = field.data ? field.data : keys->built.bytes;
    return field.size < SCALEBLOOM_BINARY_FIELD &&
           parse_integer(field, sizeof(uint64_t), &(uint64_t){0});
}

static inline bool add_value(struct keys *keys, scalebloom_key value, bool counts,
                             struct fault *fault)
{
    uint64_t number = 0, type = keys->settings.key_type;
    size_t width = type == SCALEBLOOM_KEYS_INT32 ? 4 : 8, binary = 0;
    keys->has_value |= counts;
    if (type > SCALEBLOOM_KEYS_TEXT && counts) {
        if (!parse_integer(value, width, &number))
            return FAIL(fault, "'%.*s' is not an int%zu", (int)MIN(value.size, 40),
                        (const char *)value.data, 8 * width);
        value = (scalebloom_key){&number, width};
        binary = SCALEBLOOM_BINARY_FIELD;
    }
    if (value.data &&
        (uintptr_t)value.data - (uintptr_t)keys->text > (uintptr_t)(keys->end - keys->text)) {
        buffer_append(&keys->built, value.data, value.size);
        value = (scalebloom_key){value.size ? NULL : "", value.size | binary};
    }
    keys_add_field(keys, value);
    return true;
}

/* A database's \N is no value either. Beside other fields it stays text, so that files of 1.2 keep
 * their keys. */
static inline bool add_field(struct keys *keys, const struct arguments *arguments,
                             scalebloom_key value, struct fault *fault)
{
    for (size_t i = 0; value.data && i < arguments->null_count; i++)
        if (row_are_same(row_trim(value),
                         (scalebloom_key){arguments->nulls[i], strlen(arguments->nulls[i])}))
            value = (scalebloom_key){NULL, SCALEBLOOM_NULL_FIELD};
    const char *text = value.data;
    bool is_usual = text && value.size > 2 && *text > ' ' && *text < 0x7f;
    return add_value(keys, value,
                     is_usual || (text && !is_blank(keys, value) &&
                                  !(value.size == 2 && text[0] == '\\' && text[1] == 'N')),
                     fault);
}

enum role keys_take_row(struct keys *keys, const struct layout *layout, const struct row *row,
                        struct fault *fault)
{
    keys->has_value = false;
    const struct columns *columns = &layout->columns;
    if (row->count < columns->needed)
        return REFUSE(ROLE_BAD_RECORD, fault, "it has no field %zu, only %zu", columns->needed,
                      row->count);
    const struct choice *choice = columns->choices;
    for (; choice < columns->choices + columns->of_key; choice++)
        for (size_t i = choice->first; i <= MIN(choice->last, row->count); i++)
            if (!add_field(keys, layout->arguments, row->fields[i - 1], fault))
                return ROLE_BAD_RECORD;
    if (!keys->has_value || columns->count == columns->of_key)
        return keys->has_value ? ROLE_KEY : ROLE_KEYLESS;
    return times_parse(&keys->time, row->fields + choice->first - 1,
                       MIN(choice->last, row->count) + 1 - choice->first,
                       layout->arguments->time_format, fault)
               ? ROLE_KEY
               : ROLE_BAD_RECORD;
}

#ifdef WITH_SIMDJSON
static enum role find_member(struct keys *keys, const char *path, scalebloom_key line,
                             scalebloom_key *value, struct fault *fault)
{
    struct json_member member = json_find(&keys->json, path, line.data, line.size);
    *value = member.outcome == JSON_NULL ? (scalebloom_key){NULL, SCALEBLOOM_NULL_FIELD}
                                         : (scalebloom_key){member.text, member.size};
    if (member.outcome <= JSON_NULL)
        return ROLE_KEY;
    if (member.outcome == JSON_NO_MEMORY)
        return REFUSE(ROLE_BAD_FILE, fault, "out of memory");
    if (member.outcome == JSON_BAD)
        return REFUSE(ROLE_BAD_RECORD, fault,
                      "bad JSON: %s; JSON Lines has one value on each line, as \"jq -c\" writes it",
                      member.text);
    if (member.outcome == JSON_MISSING)
        return REFUSE(ROLE_BAD_RECORD, fault, "it has no member '%s'%s", path,
                      *(const char *)line.data == '['
                          ? "; give each element of an array its own line with \"jq -c '.[]'\""
                          : "");
    return REFUSE(ROLE_BAD_RECORD, fault, "its '%s' %s", path,
                  member.outcome == JSON_NESTED
                      ? "is an object or an array; name a value inside it"
                      : "has a bad escape, such as half of a surrogate pair");
}

static enum role take_members(struct keys *keys, const struct arguments *arguments,
                              scalebloom_key line, struct fault *fault)
{
    scalebloom_key value;
    enum role role = *(const char *)line.data == '{' || row_trim(line).size ? ROLE_KEY : ROLE_BLANK;
    for (size_t i = 0; role == ROLE_KEY && i < arguments->json_key_count; i++)
        if ((role = find_member(keys, arguments->json_keys[i], line, &value, fault)) == ROLE_KEY &&
            !add_field(keys, arguments, value, fault))
            return ROLE_BAD_RECORD;
    if (role != ROLE_KEY || !keys->has_value || !arguments->time_key)
        return role != ROLE_KEY || keys->has_value ? role : ROLE_KEYLESS;
    role = find_member(keys, arguments->time_key, line, &value, fault);
    return role != ROLE_KEY ||
                   times_parse(&keys->time, value.data ? &value : &(scalebloom_key){"null", 4}, 1,
                               arguments->time_format, fault)
               ? role
               : ROLE_BAD_RECORD;
}
#endif

enum role keys_take_line(struct keys *keys, const struct arguments *arguments, scalebloom_key line,
                         struct fault *fault)
{
    keys->has_value = false;
#ifdef WITH_SIMDJSON
    if (arguments->json_key_count)
        return take_members(keys, arguments, line, fault);
#else
    (void)arguments;
#endif
    bool is_empty =
        !line.size ||
        ((keys->trims || keys->settings.key_type > SCALEBLOOM_KEYS_TEXT) && is_blank(keys, line));
    return is_empty && keys->skips_empty             ? ROLE_BLANK
           : add_value(keys, line, !is_empty, fault) ? ROLE_KEY
                                                     : ROLE_BAD_RECORD;
}

void keys_reset(struct keys *keys)
{
    buffer_reset(&keys->fields);
    buffer_reset(&keys->built);
#ifdef WITH_SIMDJSON
    if (keys->end - keys->text > KEPT_BYTES)
        json_free(&keys->json);
#endif
}
