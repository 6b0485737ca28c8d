/* What SCALEBLOOM_TRIM and SCALEBLOOM_IGNORE_CASE do to a key. Stored filters depend on both. */
#ifndef SBF_CORE_FOLDING_H
#define SBF_CORE_FOLDING_H

#include "base/compiler.h"
#include "base/fields.h"
#include "scalebloom.h"

enum {
    SBF_FOLDING_FLAGS = SCALEBLOOM_IGNORE_CASE | SCALEBLOOM_TRIM,
    /* Folding turns a character into at most three, and so a key into three times its bytes. */
    SBF_FOLDED_GROWTH = 3,
    SBF_MOST_FOLDED = 4 * SBF_FOLDED_GROWTH
};

/* The name of the hash of a filter with these flags, and the flags that a name stands for. */
const char *sbf_folding_name(uint32_t flags);
uint32_t sbf_folding_named(const char *name);

/* Fails with ENOTSUP in a build without utf8proc. */
int sbf_folding_check(uint32_t flags, scalebloom_error *error);

scalebloom_key sbf_trim(scalebloom_key key);

/* Folds as much of `*rest` as surely fits, and moves it past that. Returns the bytes that it has
 * written, or SIZE_MAX if the text is not UTF-8: in another encoding the bytes of capitals may be
 * halves of other characters. */
size_t sbf_fold_some(scalebloom_key *rest, unsigned char *out, size_t capacity);

typedef signed char sbf_letters __attribute__((vector_size(16)));

/* The sum moves the capitals to the lowest signed values, where one comparison finds them. */
SBF_INLINE sbf_letters sbf_fold_letters(sbf_letters letters)
{
    typedef unsigned char bytes __attribute__((vector_size(16)));
    return letters | (((sbf_letters)((bytes)letters + (0x80 - 'A')) < INT8_MIN + 26) & 0x20);
}

/* Folds the `width` bytes at the start of a text and those at its end, which may overlap. */
SBF_INLINE sbf_letters sbf_fold_ends(unsigned char *out, const unsigned char *text, size_t size,
                                     size_t width)
{
    uint64_t first = 0, last = 0;
    memcpy(&first, text, width);
    memcpy(&last, text + size - width, width);
    typedef uint64_t words __attribute__((vector_size(16)));
    sbf_letters letters = (sbf_letters)(words){first, last};
    words folded = (words)sbf_fold_letters(letters);
    first = folded[0], last = folded[1];
    memcpy(out, &first, width);
    memcpy(out + size - width, &last, width);
    return letters;
}

SBF_INLINE sbf_letters sbf_fold_sixteen(unsigned char *out, const unsigned char *text)
{
    sbf_letters letters;
    memcpy(&letters, text, sizeof letters);
    sbf_letters folded = sbf_fold_letters(letters);
    memcpy(out, &folded, sizeof folded);
    return letters;
}

/* The quick way, with no branch on any byte. It tells whether the text was all ASCII. */
SBF_INLINE bool sbf_fold_ascii(unsigned char *out, const unsigned char *text, size_t size)
{
    sbf_letters seen;
    if (size >= sizeof seen) {
        size_t last = size - sizeof seen;
        seen = sbf_fold_sixteen(out, text) | sbf_fold_sixteen(out + last, text + last);
        for (size_t at = sizeof seen; at < last; at += sizeof seen)
            seen |= sbf_fold_sixteen(out + at, text + at);
    } else if (size >= 4) {
        seen = size >= 8 ? sbf_fold_ends(out, text, size, 8) : sbf_fold_ends(out, text, size, 4);
    } else {
        return false;
    }
    uint64_t halves[2];
    memcpy(halves, &seen, sizeof halves);
    return !((halves[0] | halves[1]) & UINT64_MAX / 255 * 0x80);
}

#endif
