#define _XOPEN_SOURCE 700
#include "files.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

struct bytes bytes_of(const scalebloom *filter, int format)
{
    size_t size = 0;
    assert_ok(scalebloom_to_bytes(filter, format, NULL, 0, &size, &error));
    struct bytes bytes = {calloc(size + 1, 1), 0};
    assert_ok(scalebloom_to_bytes(filter, format, bytes.data, size, &bytes.size, &error));
    ck_assert_uint_eq(bytes.size, size);
    return bytes;
}

scalebloom *from_bytes(struct bytes bytes, int format)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_from_bytes(&filter, bytes.data, bytes.size, format, NULL, &error));
    return filter;
}

scalebloom *loaded(const char *path, int format)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_load(&filter, path, format, NULL, &error));
    return filter;
}

struct bytes read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    size_t size = (size_t)ftell(file);
    struct bytes bytes = {calloc(size + 1, 1), size};
    rewind(file);
    ck_assert(fread(bytes.data, 1, size, file) == size && fclose(file) == 0);
    return bytes;
}

void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void assert_same_bytes(struct bytes a, struct bytes b)
{
    ck_assert_uint_eq(a.size, b.size);
    ck_assert(memcmp(a.data, b.data, a.size) == 0);
    free(a.data);
    free(b.data);
}

static char scratch[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch(void)
{
    const char *parent = getenv("TMPDIR");
    (void)snprintf(scratch, sizeof scratch, "%s/scalebloom-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert(mkdtemp(scratch) && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
}

size_t files_in_scratch(void)
{
    DIR *folder = opendir(scratch);
    ck_assert_ptr_nonnull(folder);
    size_t entries = 0;
    while (readdir(folder))
        entries++;
    closedir(folder);
    return entries - 2;
}

const char *source_path(const char *folder, const char *name)
{
    static char path[PATH_MAX];
    const char *root = getenv("SOURCE_DIR");
    ck_assert_msg(root != NULL, "SOURCE_DIR is not set; run the tests with make check");
    (void)snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    return path;
}

static int dribble(void *context, void *buffer, size_t capacity, size_t *got)
{
    struct bytes *bytes = context;
    *got = 1 + bytes->size % 5 + bytes->size / 100;
    *got = *got < capacity ? *got : capacity;
    *got = *got < bytes->size ? *got : bytes->size;
    memcpy(buffer, bytes->data, *got);
    bytes->data += *got;
    bytes->size -= *got;
    return 0;
}

int read_in_dribbles(scalebloom **out, struct bytes *bytes, int format,
                     const scalebloom_options *options)
{
    return scalebloom_read(out, format, dribble, bytes, options, &error);
}

scalebloom *sample_for(int format, const scalebloom_options *handle_options)
{
    scalebloom_options options = handle_options ? *handle_options : *OPTIONS(.flags = 0);
    scalebloom_scheme_info scheme = {.size = sizeof scheme, .grows = 1};
    options.scheme = SCALEBLOOM_SCHEME_BLOCKED;
    while (format > SCALEBLOOM_FORMAT_JSON && scheme.format != (uint32_t)format)
        assert_ok(scalebloom_get_scheme_info((int)++options.scheme, &scheme));
    return add_range(scheme.grows ? growing(20, 0.01, &options) : fixed(100, 0.01, &options), 0,
                     100);
}
