#include "core/stored.h"

#include "base/error.h"
#include "base/fields.h"
#include "base/xxh3.h"
#include "core/folding.h"

#include <inttypes.h>

enum {
    MAX_NAME_SECTION = SCALEBLOOM_MAX_HASH_NAME + 1 + SBF_LINE
};

int sbf_blame_file(int status, scalebloom_error *error)
{
    if (status != SCALEBLOOM_EINVAL)
        return status;
    sbf_error_wrap(error, SCALEBLOOM_ECORRUPT, "invalid contents");
    return SCALEBLOOM_ECORRUPT;
}

static int match_hasher(struct sbf_hash *hash, const struct sbf_options *options,
                        scalebloom_error *error)
{
    const scalebloom_hasher *given = options->hasher.size ? &options->hasher : NULL;
    bool goes_without = options->handle.flags & SCALEBLOOM_WITHOUT_HASHER;
    uint32_t folding = hash->bits == SBF_DIGEST_BITS ? sbf_folding_named(hash->name) : 0;
    if (!given && folding && (!goes_without || sbf_folding_check(folding, NULL) == 0))
        return sbf_hash_fold(hash, folding, error);
    if (!given && !hash->builtin && !goes_without)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "it needs the hasher \"%s\", and none was given", hash->name);
    if (given &&
        (hash->builtin || strcmp(hash->name, given->name) != 0 || hash->bits != given->bits))
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "it needs the hash \"%s\" of %" PRIu32 " bits, not \"%s\" of %zu",
                        hash->name, hash->bits, given->name, given->bits);
    sbf_hash_use(hash, hash->builtin ? NULL : given);
    return 0;
}

int sbf_stored_new_filter(scalebloom **out, const struct sbf_stored *stored,
                          const struct sbf_options *options, scalebloom_error *error)
{
    scalebloom_hasher described = {.name = stored->hash_name, .bits = stored->hash_bits};
    struct sbf_recipe recipe = {.settings = stored->settings, .options = options->handle};
    int status = sbf_settings_check(&stored->settings, error);
    if (!status)
        status =
            sbf_hash_init(&recipe.hash, stored->settings.scheme, &described, stored->seed, error);
    if (status)
        return sbf_blame_file(status, error);
    status = match_hasher(&recipe.hash, options, error);
    return status ? status : sbf_filter_new(out, &recipe, error);
}

uint64_t sbf_checksum(const void *piece, size_t size, uint64_t previous)
{
    return SBF_XXH3(XXH3_64bits_withSeed, piece, size, previous);
}

uint64_t sbf_close_section(unsigned char *section, size_t size, uint64_t previous)
{
    unsigned char *at = section + size - SBF_CHECKSUM;
    uint64_t sum = sbf_checksum(section, size - SBF_CHECKSUM, previous);
    sbf_put(&at, SBF_CHECKSUM, sum);
    return sum;
}

void sbf_write_section(struct sbf_writer *writer, unsigned char *section, size_t size)
{
    writer->sum = sbf_close_section(section, size, writer->sum);
    sbf_sink_put(writer->sink, section, size);
}

void sbf_write_header_and_name(struct sbf_writer *writer)
{
    sbf_write_section(writer, writer->header, SBF_HEADER);
    unsigned char name[MAX_NAME_SECTION] = {0};
    size_t length = strlen(writer->filter->hash.name);
    sbf_write_section(writer, memcpy(name, writer->filter->hash.name, length),
                      sbf_name_section_size(length));
}

uint64_t sbf_write_bits(struct sbf_writer *writer, const unsigned char *bits, size_t size,
                        uint64_t sum)
{
    for (size_t at = 0; at < size && !writer->sink->failure; at += SBF_CHUNK) {
        size_t chunk = sbf_at_most(size - at, SBF_CHUNK);
        sum = sbf_checksum(bits + at, chunk, sum);
        sbf_sink_put(writer->sink, bits + at, chunk);
    }
    return sum;
}

int sbf_fail_damaged(const struct sbf_reader *reader, const char *name)
{
    return SBF_FAIL(reader->error, SCALEBLOOM_ECHECKSUM, "damaged: the checksum of its %s is wrong",
                    name);
}

int sbf_fail_reserved(const struct sbf_reader *reader)
{
    return SBF_FAIL(reader->error, SCALEBLOOM_EVERSION,
                    "too new: it sets bits that release " PACKAGE_VERSION " reserves");
}

int sbf_check_section(struct sbf_reader *reader, const unsigned char *section, size_t size,
                      const char *name)
{
    const unsigned char *at = section + size - SBF_CHECKSUM;
    reader->sum = sbf_checksum(section, size - SBF_CHECKSUM, reader->sum);
    return reader->sum == sbf_take(&at, SBF_CHECKSUM) ? 0 : sbf_fail_damaged(reader, name);
}

int sbf_read_section(struct sbf_reader *reader, unsigned char *section, size_t size,
                     const char *name)
{
    int status = sbf_source_read(reader->source, section, size, reader->error);
    return status ? status : sbf_check_section(reader, section, size, name);
}

int sbf_read_bits(struct sbf_reader *reader, uint64_t size, unsigned char **bits, uint64_t *sum)
{
    struct sbf_block block = {.allocator = &reader->options->handle.allocator, .total = size};
    /* The cast is safe because a view is written to only by its journal, and is then a draft. */
    *bits =
        reader->borrow ? (unsigned char *)sbf_source_borrow(reader->source, (size_t)size) : NULL;
    for (uint64_t at = 0; reader->verify && at < size; at += SBF_CHUNK) {
        size_t chunk = sbf_at_most(size - at, SBF_CHUNK);
        if (!reader->borrow) {
            int status = sbf_source_fill(reader->source, &block, at + chunk, reader->error);
            if (status)
                sbf_block_release(&block);
            *bits = block.data;
            if (status)
                return status;
        }
        *sum = sbf_checksum(*bits + at, chunk, *sum);
    }
    return 0;
}

int sbf_read_name(struct sbf_reader *reader)
{
    unsigned char name[MAX_NAME_SECTION];
    size_t size = sbf_name_section_size(reader->name_length);
    int status = sbf_read_section(reader, name, size, "hash's name");
    if (!status && !sbf_all_zero(name + reader->name_length, name + size - SBF_CHECKSUM))
        return sbf_fail_reserved(reader);
    return status ? status : sbf_reader_new_filter(reader, name);
}

int sbf_reader_new_filter(struct sbf_reader *reader, const unsigned char *hash_name)
{
    char name[SCALEBLOOM_MAX_HASH_NAME + 1] = "";
    memcpy(name, hash_name, reader->name_length);
    int status = sbf_hash_check_name(name, reader->name_length, reader->error);
    if (status)
        return sbf_blame_file(status, reader->error);
    struct sbf_stored stored = reader->stored;
    if (strcmp(name, stored.settings.scheme->hash->name) != 0 ||
        stored.hash_bits != stored.settings.scheme->hash->bits)
        stored.hash_name = name;
    status = sbf_stored_new_filter(&reader->filter, &stored, reader->options, reader->error);
    if (!status && reader->borrow) {
        reader->filter->borrowed = reader->source->bytes - reader->source->offset;
        reader->filter->borrowed_size = (size_t)reader->source->size;
    }
    return status;
}
