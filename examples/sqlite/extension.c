/* Filters as SQLite blobs. README.md describes the three functions. */
#include <scalebloom.h>
#include <sqlite3ext.h>
#include <string.h>

SQLITE_EXTENSION_INIT1

static void *allocate(size_t size)
{
    return sqlite3_malloc64(size);
}

static void release(void *block)
{
    sqlite3_free(block);
}

static scalebloom_options options_of(sqlite3_context *context)
{
    static const scalebloom_allocator allocator = {
        .size = sizeof allocator, .plain_malloc = allocate, .plain_free = release};
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.allocator = &allocator;
    /* A larger filter could not be given back as a blob. */
    options.max_bytes =
        (size_t)sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1);
    return options;
}

/* Makes a failure the function's result, and tells whether there was one. */
static bool failed(sqlite3_context *context, int status, const scalebloom_error *error)
{
    if (status == SCALEBLOOM_ENOMEM)
        sqlite3_result_error_nomem(context);
    else if (status < 0)
        sqlite3_result_error(context, error ? error->message : scalebloom_strerror(status), -1);
    return status < 0;
}

/* Anything but a blob is taken as its text, so that 7 is the line "7" of the scalebloom command. */
static int key_of(sqlite3_value *value, scalebloom_key *key)
{
    bool is_blob = sqlite3_value_type(value) == SQLITE_BLOB;
    key->data = is_blob ? sqlite3_value_blob(value) : sqlite3_value_text(value);
    key->size = (size_t)sqlite3_value_bytes(value);
    return key->data || (is_blob && !key->size) ? 0 : SCALEBLOOM_ENOMEM;
}

static scalebloom *parse(sqlite3_context *context, scalebloom_key blob)
{
    scalebloom_options options = options_of(context);
    scalebloom *filter;
    scalebloom_error error;
    failed(context,
           scalebloom_from_bytes(&filter, blob.size ? blob.data : "", blob.size,
                                 SCALEBLOOM_FORMAT_NATIVE, &options, &error),
           &error);
    return filter;
}

/* An aggregate's filter so far, or NULL if its row is to be passed over. */
static scalebloom **state_for(sqlite3_context *context, sqlite3_value *value, scalebloom_key *key)
{
    if (sqlite3_value_type(value) == SQLITE_NULL || failed(context, key_of(value, key), NULL))
        return NULL;
    scalebloom **state = sqlite3_aggregate_context(context, sizeof(scalebloom *));
    if (!state)
        sqlite3_result_error_nomem(context);
    return state;
}

static void build_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    scalebloom_key key;
    scalebloom **filter = state_for(context, values[0], &key);
    if (!filter)
        return;
    if (!*filter) {
        scalebloom_options options = options_of(context);
        options.scheme = SCALEBLOOM_SCHEME_TABLE;
        sqlite3_int64 shards = count > 2 ? sqlite3_value_int64(values[2]) : 256;
        if (shards < 1 || shards > UINT32_MAX) {
            sqlite3_result_error(context, "shards must be from 1 to 2^32 - 1", -1);
            return;
        }
        options.shards = (uint32_t)shards;
        double rate = count > 1 ? sqlite3_value_double(values[1]) : 0.01;
        scalebloom_error error;
        if (failed(context, scalebloom_create(filter, 1000, rate, &options, &error), &error))
            return;
    }
    failed(context, scalebloom_add(*filter, key.data, key.size), NULL);
}

static void union_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    scalebloom_key blob;
    scalebloom **all = state_for(context, values[0], &blob);
    scalebloom *next = all ? parse(context, blob) : NULL;
    if (next && !*all) {
        *all = next;
    } else if (next) {
        scalebloom_error error;
        failed(context, scalebloom_merge(*all, next, 0, &error), &error);
        scalebloom_free(next);
    }
}

/* SQLite calls this after an error too, so it is the one place where the filter is freed. */
static void give_blob(sqlite3_context *context)
{
    scalebloom **filter = sqlite3_aggregate_context(context, 0);
    if (!filter || !*filter)
        return;
    size_t size = 0;
    scalebloom_to_bytes(*filter, SCALEBLOOM_FORMAT_NATIVE, NULL, 0, &size, NULL);
    void *blob = allocate(size);
    int status =
        blob ? scalebloom_to_bytes(*filter, SCALEBLOOM_FORMAT_NATIVE, blob, size, &size, NULL)
             : SCALEBLOOM_ENOMEM;
    if (failed(context, status, NULL))
        release(blob);
    else
        sqlite3_result_blob64(context, blob, size, release);
    scalebloom_free(*filter);
}

/* The connection's last filter. SQLite's own cache, auxdata, keeps nothing that comes from a column
 * or a subquery. A blob is known again by its size and its last eight bytes, which are a checksum
 * that depends on all the others. */
struct cache {
    scalebloom *filter;
    size_t size;
    unsigned char checksum[8];
};

static const scalebloom *filter_of(sqlite3_context *context, scalebloom_key blob)
{
    struct cache *cache = sqlite3_user_data(context);
    const size_t tail = sizeof cache->checksum;
    if (cache->filter && cache->size == blob.size &&
        memcmp(cache->checksum, (const char *)blob.data + blob.size - tail, tail) == 0)
        return cache->filter;
    scalebloom_free(cache->filter);
    cache->filter = parse(context, blob);
    cache->size = blob.size;
    if (cache->filter)
        memcpy(cache->checksum, (const char *)blob.data + blob.size - tail, tail);
    return cache->filter;
}

static void has(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    scalebloom_key blob, key;
    if (sqlite3_value_type(values[0]) == SQLITE_NULL ||
        sqlite3_value_type(values[1]) == SQLITE_NULL ||
        failed(context, key_of(values[0], &blob), NULL) ||
        failed(context, key_of(values[1], &key), NULL))
        return;
    const scalebloom *filter = filter_of(context, blob);
    if (filter)
        sqlite3_result_int(context, scalebloom_has(filter, key.data, key.size));
}

static void free_cache(void *cache)
{
    scalebloom_free(((struct cache *)cache)->filter);
    release(cache);
}

int sqlite3_scalebloom_init(sqlite3 *database, char **message, const sqlite3_api_routines *api);

int sqlite3_scalebloom_init(sqlite3 *database, char **message, const sqlite3_api_routines *api)
{
    SQLITE_EXTENSION_INIT2(api)
    (void)message;
    struct cache *cache = allocate(sizeof *cache);
    if (!cache)
        return SQLITE_NOMEM;
    *cache = (struct cache){0};
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    int status = sqlite3_create_function_v2(database, "scalebloom_has", 2, flags, cache, has, NULL,
                                            NULL, free_cache);
    if (status == SQLITE_OK)
        status = sqlite3_create_function(database, "scalebloom_union", 1, flags, NULL, NULL,
                                         union_step, give_blob);
    for (int count = 1; status == SQLITE_OK && count <= 3; count++)
        status = sqlite3_create_function(database, "scalebloom_build", count, flags, NULL, NULL,
                                         build_step, give_blob);
    return status;
}
