#include "input/sniff.h"

#include <string.h>

#define MAGIC(text) text, sizeof(text) - 1
#define UTF16(name) "UTF-16; convert it with 'iconv -f " name " -t UTF-8'"
#define PACKED(name, command) "compressed; pipe it through " command ", which unpacks " name
#define UTF32 "UTF-32; convert it with 'iconv -f UTF-32 -t UTF-8'"

/* In a magic, '?' stands for any byte but NUL. */
static const struct kind {
    size_t offset;
    const char *magic;
    size_t size;
    const char *what;
} kinds[] = {
    {0, MAGIC("\xff\xfe\0\0"), UTF32},
    {0, MAGIC("\0\0\xfe\xff"), UTF32},
    {0, MAGIC("\xff\xfe"), UTF16("UTF-16")},
    {0, MAGIC("\xfe\xff"), UTF16("UTF-16")},
    {0, MAGIC("?\0?\0?\0?\0"), UTF16("UTF-16LE")},
    {0, MAGIC("\0?\0?\0?\0?"), UTF16("UTF-16BE")},
    {0, MAGIC("\x89SBF"),
     "a filter, not lines; see --help for where a filter goes, or 'scalebloom union'"},
    {0, MAGIC("\x1f\x9d"), PACKED("compress", "zcat")},
    {0, MAGIC("\x5d\0\0"), PACKED("lzma", "lzcat")},
    {0, MAGIC("\x04\x22\x4d\x18"), PACKED("lz4", "lz4cat")},
    {0, MAGIC("\x02\x21\x4c\x18"), PACKED("lz4", "lz4cat")},
    {0, MAGIC("LZIP\x01"), PACKED("lzip", "'lzip -dc'")},
    {0, MAGIC("\x89LZO"), PACKED("lzop", "'lzop -dc'")},
    {0, MAGIC("7z\xbc\xaf\x27\x1c"), "a 7z archive; unpack it with '7z x -so'"},
    {0, MAGIC("Rar!\x1a\x07"), "a rar archive; unpack it with 'unrar p -inul'"},
    {257, MAGIC("ustar\0"), "a tar archive; unpack it with 'tar -xOf'"},
    {257, MAGIC("ustar  \0"), "a tar archive; unpack it with 'tar -xOf'"},
    {0, MAGIC("PK\x03\x04"),
     "a zip archive or a spreadsheet; unpack it with 'unzip -p', or save it as CSV"},
    {0, MAGIC("\xd0\xcf\x11\xe0"), "a spreadsheet or another office file; save it as CSV"},
    {0, MAGIC("PAR1\x15"), "a Parquet file; export it as CSV"},
    {0, MAGIC("SQLite format 3\0"), "an SQLite database; export it with 'sqlite3 -csv'"},
};

static const struct {
    const char *magic;
    size_t size;
    const struct codec *codec;
} packings[] = {
    {MAGIC("\x1f\x8b\x08"), &codec_gzip},     {MAGIC("BZh?1AY&SY"), &codec_bzip2},
    {MAGIC("BZh?\x17rE8P"), &codec_bzip2},    {MAGIC("\xfd\x37zXZ"), &codec_xz},
    {MAGIC("\x28\xb5\x2f\xfd"), &codec_zstd}, {MAGIC("?\x2a\x4d\x18"), &codec_zstd},
};

static bool matches(const char *magic, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (magic[i] == '?' ? bytes[i] == '\0' : bytes[i] != magic[i])
            return false;
    return true;
}

const struct codec *sniff_codec(const char *start, size_t size, bool *is_too_short)
{
    *is_too_short = false;
    for (size_t i = 0; i < sizeof packings / sizeof *packings; i++) {
        if (size >= packings[i].size && matches(packings[i].magic, start, packings[i].size))
            return packings[i].codec;
        /* A short line from a slow pipe must not wait. */
        *is_too_short |= size < packings[i].size && matches(packings[i].magic, start, size) &&
                         !memchr(start, '\n', size);
    }
    return NULL;
}

bool sniff_text(const char *start, size_t size, struct fault *fault)
{
    for (const struct kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++)
        if (size >= kind->offset + kind->size &&
            matches(kind->magic, start + kind->offset, kind->size))
            return FAIL(fault, "it is %s", kind->what);
    if (sniff_codec(start, size, &(bool){false}))
        return FAIL(fault, "it is compressed twice; unpack it once first");
    return true;
}
