#define XXH_STATIC_LINKING_ONLY
#include "core/rows.h"

#include "base/alloc.h"
#include "core/folding.h"
#include "core/hash_inline.h"

enum {
    /* Keys are built in this much memory, a piece at a time. A piece is hashed only once it is
     * whole, since a load that follows right after two stores has to wait for them. */
    ROOM = 8192,
    PIECE = 64,
    LENGTH_SIZE = 4
};

SBF_INLINE bool is_null(scalebloom_key field)
{
    return !field.data && field.size == SCALEBLOOM_NULL_FIELD;
}

SBF_INLINE size_t size_of(scalebloom_key field)
{
    return field.size & ~SCALEBLOOM_BINARY_FIELD;
}

/* Sets `*value` to the bytes that stand for a field, which lie at `out` if they had to be folded.
 */
SBF_INLINE bool prepare(scalebloom_key *value, scalebloom_key field, uint32_t folding,
                        unsigned char *out)
{
    *value = (scalebloom_key){field.data, size_of(field)};
    if (!SBF_LIKELY(field.data) || value->size != field.size)
        return field.data || !value->size;
    if (folding & SCALEBLOOM_TRIM)
        *value = sbf_trim(field);
    if (!(folding & SCALEBLOOM_IGNORE_CASE))
        return true;
    if (!SBF_LIKELY(sbf_fold_ascii(out, value->data, value->size))) {
        scalebloom_key rest = *value;
        value->size = sbf_fold_some(&rest, out, SIZE_MAX);
    }
    value->data = out;
    return value->size != SIZE_MAX;
}

/* Most fields are short, and a call of memcpy would take longer than the rest of joining them. */
SBF_INLINE void copy_field(unsigned char *to, const unsigned char *from, size_t size)
{
    if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size) {
        memcpy(to, from, size);
    }
}

/* Each field comes after its length, and a null has the highest length and no bytes. */
SBF_INLINE bool join(scalebloom_key *key, const scalebloom_key *row, size_t width, uint32_t folding,
                     unsigned char *out)
{
    unsigned char *at = out;
    for (size_t i = 0; i < width; i++) {
        scalebloom_key value = {NULL, 0};
        if (!is_null(row[i]) &&
            (!prepare(&value, row[i], folding, at + LENGTH_SIZE) || value.size >= UINT32_MAX))
            return false;
        sbf_put(&at, LENGTH_SIZE, is_null(row[i]) ? UINT32_MAX : value.size);
        if (value.data != at)
            copy_field(at, value.data, value.size);
        at += value.size;
    }
    *key = (scalebloom_key){out, (size_t)(at - out)};
    return true;
}

/* The most bytes that building a row's key may write. */
SBF_INLINE uint64_t room_for(const scalebloom_key *row, size_t width, uint32_t folding)
{
    uint64_t size = 0;
    for (size_t i = 0; i < width; i++)
        size += row[i].data ? sbf_at_most(size_of(row[i]), UINT32_MAX) : 0;
    return folding & SCALEBLOOM_IGNORE_CASE ? SBF_FOLDED_GROWTH * size + LENGTH_SIZE * width
           : width > 1                      ? size + LENGTH_SIZE * width
                                            : 0;
}

/* A lookup cannot fail, so a long key is folded and hashed in pieces, with no memory taken. */
SBF_RARE int hash_long_key(const struct sbf_hash *plain, uint32_t folding, scalebloom_key key,
                           unsigned char room[ROOM], scalebloom_digest *digest)
{
    if (size_of(key) != key.size)
        return sbf_hash_key(plain, key.data, size_of(key), digest);
    XXH3_state_t state = {0};
    XXH3_128bits_reset_withSeed(&state, plain->seed);
    for (key = folding & SCALEBLOOM_TRIM ? sbf_trim(key) : key; key.size;) {
        size_t size = sbf_fold_some(&key, room, ROOM);
        if (size == SIZE_MAX)
            return SCALEBLOOM_EINVAL;
        XXH3_128bits_update(&state, room, size);
    }
    XXH128_hash_t xxh3 = XXH3_128bits_digest(&state);
    *digest = (scalebloom_digest){xxh3.low64, xxh3.high64};
    return 0;
}

SBF_RARE int hash_long_row(const struct sbf_hash *plain, uint32_t folding,
                           const scalebloom_key *row, size_t width, scalebloom_digest *digest,
                           const scalebloom_allocator *allocator)
{
    uint64_t size = room_for(row, width, folding);
    void *room = NULL;
    scalebloom_key key;
    int status = sbf_allocate(allocator, size, false, &room, NULL);
    if (!status)
        status = join(&key, row, width, folding, room)
                     ? sbf_hash_key(plain, key.data, key.size, digest)
                     : SCALEBLOOM_EINVAL;
    sbf_release(allocator, room, (size_t)size);
    return status;
}

/* Builds keys until the room is full. An invalid row gets an invalid key, and is the last. */
SBF_INLINE size_t build(scalebloom_key *keys, const scalebloom_key *fields, size_t width,
                        size_t count, uint32_t folding, unsigned char room[ROOM])
{
    size_t built = 0;
    for (size_t used = 0; built < count && used + room_for(fields, width, folding) <= ROOM;
         fields += width) {
        scalebloom_key key;
        if (!SBF_LIKELY(width == 1 ? prepare(&key, *fields, folding, room + used)
                                   : join(&key, fields, width, folding, room + used))) {
            keys[built] = (scalebloom_key){NULL, 1};
            return built + 1;
        }
        keys[built++] = key;
        used += key.data == room + used ? key.size : 0;
    }
    return built;
}

/* The commonest case: keys of one field, for as long as they are short and ASCII. */
static size_t fold_usual(scalebloom_key *keys, const scalebloom_key *fields, size_t count,
                         unsigned char *room)
{
    size_t built = 0;
    for (; built < count; built++) {
        scalebloom_key field = fields[built];
        if (field.size > ROOM / PIECE || !field.data ||
            !sbf_fold_ascii(room, field.data, field.size))
            break;
        keys[built] = (scalebloom_key){room, field.size};
        room += field.size;
    }
    return built;
}

SBF_RARE __attribute__((flatten)) int hash_keys(const struct sbf_hash *of,
                                                const scalebloom_key *keys, size_t *count,
                                                scalebloom_digest *digests)
{
    /* A copy, which the compiler knows that no store of a digest can change. */
    const struct sbf_hash hash = *of;
    for (size_t i = 0, end = *count; i < end; i++) {
        int status = sbf_hash_key_inline(&hash, keys[i].data, size_of(keys[i]), &digests[i]);
        if (status) {
            *count = i;
            return status;
        }
    }
    return 0;
}

int sbf_hash_rows(const struct sbf_hash *hash, const scalebloom_key *fields, size_t width,
                  size_t *count, scalebloom_digest *digests, const scalebloom_allocator *allocator)
{
    const struct sbf_hash plain = sbf_hash_unrenamed(hash);
    const uint32_t folding = hash->folding;
    if (width == 1 && !folding)
        return hash_keys(&plain, fields, count, digests);
    unsigned char room[ROOM];
    scalebloom_key keys[PIECE];
    size_t done = 0;
    int status = 0;
    while (!status && done < *count) {
        const scalebloom_key *rows = fields + done * width;
        size_t piece = sbf_at_most(*count - done, PIECE);
        size_t usual = width == 1 && folding == SCALEBLOOM_IGNORE_CASE
                           ? fold_usual(keys, rows, piece, room)
                           : 0;
        piece = usual ? usual : build(keys, rows, width, piece, folding, room);
        if (piece) {
            status = hash_keys(&plain, keys, &piece, digests + done);
        } else {
            status = width == 1
                         ? hash_long_key(&plain, folding, *rows, room, digests + done)
                         : hash_long_row(&plain, folding, rows, width, digests + done, allocator);
            piece = !status;
        }
        done += piece;
    }
    *count = done;
    return status;
}
