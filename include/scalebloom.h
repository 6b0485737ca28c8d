/* SPDX-License-Identifier: BSD-2-Clause */
/**
 * @file scalebloom.h
 * @brief A Bloom filter that grows and keeps its false-positive rate.
 */
#ifndef SCALEBLOOM_H
#define SCALEBLOOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @cond */
#if defined(__GNUC__)
#define SCALEBLOOM_API __attribute__((visibility("default")))
#else
#define SCALEBLOOM_API
#endif
/** @endcond */

/**
 * @defgroup scalebloom A Bloom filter that grows and keeps its false-positive rate
 *
 * A filter is a set that answers "certainly not" or "probably". There are four kinds:
 * - A *chain* of Bloom stages is the default. Stage i holds `ceil(n * growth^i)` keys at a
 *   false-positive target of `epsilon * (1 - tightening) * tightening^i`, so the targets never sum
 *   past epsilon.
 * - A *fixed* filter is one such stage, which never grows.
 * - A *table* (#SCALEBLOOM_SCHEME_TABLE) stores the start of each key's digest, and grows in place
 *   by about a tenth at a time. It alone can remove keys, or forget old ones.
 * - A *sealed* filter is a finished table in the fewest bits; see scalebloom_seal().
 *
 * Start with scalebloom_create(), scalebloom_add(), scalebloom_has() and scalebloom_free().
 * Compile and link with `pkg-config --cflags --libs scalebloom`.
 *
 * These rules hold for every call:
 * - An error is a negative #scalebloom_code. Success is 0, or for the calls that add or remove one
 *   key, 0 or 1. A call that fails changes nothing
 *   and sets its `out` to NULL. A batch that fails keeps the keys before the one that failed.
 * - A filter pointer is never NULL, except for scalebloom_free(). Calls that return a code
 *   answer a NULL with #SCALEBLOOM_EINVAL.
 * - A struct that starts with `size` may grow in later releases: set `size` to its `sizeof`. In
 *   any other field zero means the default. Fields that a shorter struct lacks are defaults, and a
 *   longer one is accepted while the bytes that this release does not know are zero.
 * - Thread safety is *any* (no filter is involved), *shared* (safe beside other shared calls on
 *   the filter), *adding* (shared with #SCALEBLOOM_CONCURRENT, else exclusive) or *exclusive* (no
 *   other call on the filter at the same time).
 * - A forked child may use a filter only if no other thread was in a call on it at the fork, since
 *   that call's lock would stay held for ever. Saving and syncing need no fork: both run beside
 *   concurrent adds. The child does not have its parent's turn at a file; see scalebloom_begin().
 * - The library prints nothing, never exits and keeps no state outside its filters.
 *
 * @see @ref scalebloom_creating, @ref scalebloom_keys, @ref scalebloom_inspecting,
 * @ref scalebloom_forgetting, @ref scalebloom_uniting, @ref scalebloom_files,
 * @ref scalebloom_syncing
 * @{
 */

#define SCALEBLOOM_VERSION_MAJOR 1 /**< Raised when a release breaks programs. */
#define SCALEBLOOM_VERSION_MINOR 3 /**< Raised when a release adds to the API. */
#define SCALEBLOOM_VERSION_PATCH 0 /**< Raised by any other release. */

#define SCALEBLOOM_MAX_STAGES 4096   /**< The most stages in a filter. */
#define SCALEBLOOM_MAX_HASHES 65535  /**< The most bits that a key sets in a stage. */
#define SCALEBLOOM_MAX_HASH_NAME 127 /**< The longest name of a hasher, in bytes. */

/** A filter. */
typedef struct scalebloom scalebloom;

/** What a call returns: one code for each thing that a caller would handle differently. */
enum scalebloom_code {
    SCALEBLOOM_OK = 0,          /**< Success. */
    SCALEBLOOM_EINVAL = -1,     /**< An argument or a setting is out of range. */
    SCALEBLOOM_ENOMEM = -2,     /**< The allocator returned NULL. */
    SCALEBLOOM_ELIMIT = -3,     /**< Past max_bytes, the hash's width or a size limit. */
    SCALEBLOOM_EMISMATCH = -4,  /**< Filters, or a filter and a hasher or format, do not match. */
    SCALEBLOOM_ERATE = -5,      /**< A union would pass the rate allowed. */
    SCALEBLOOM_EREADONLY = -6,  /**< The filter is a view, sealed, or between turns. */
    SCALEBLOOM_EIO = -7,        /**< The system or a callback failed; see `system_errno`. */
    SCALEBLOOM_ETRUNCATED = -8, /**< The input is shorter or longer than it says. */
    SCALEBLOOM_ECHECKSUM = -9,  /**< The input is damaged. */
    SCALEBLOOM_EVERSION = -10,  /**< The input uses a version or feature unknown to this release. */
    SCALEBLOOM_EFORMAT = -11,   /**< The input is not a filter, or not in the format named. */
    SCALEBLOOM_ECORRUPT = -12,  /**< The input describes a filter that cannot be. */
    SCALEBLOOM_ENOTSUP = -13,   /**< This kind of filter, this build or this CPU lacks it. */
    SCALEBLOOM_ESPACE = -14,    /**< The caller's buffer is too small. */
    SCALEBLOOM_EBUSY = -15      /**< Another writer has the file; see #SCALEBLOOM_NO_WAIT. */
};

/** Why a call failed. It is the caller's, may be NULL, and is written only on failure. */
typedef struct scalebloom_error {
    int code;          /**< What the call returned. */
    int system_errno;  /**< The `errno` behind #SCALEBLOOM_EIO, else 0. */
    char message[248]; /**< One line that names the cause. */
} scalebloom_error;

/**
 * Describes a code in a few words.
 * @return A static string, for unknown codes too.
 * @threads any
 */
SCALEBLOOM_API const char *scalebloom_strerror(int code);

/**
 * Gives the release of the library that is running, such as "1.3.0".
 * @return A static string.
 * @threads any
 */
SCALEBLOOM_API const char *scalebloom_version(void);

/**
 * @}
 * @defgroup scalebloom_creating Make, copy, clear and free filters
 * @{
 */

/** A key: bytes of any length. */
typedef struct scalebloom_key {
    const void *data; /**< May be NULL when `size` is 0. */
    size_t size;      /**< In bytes. */
} scalebloom_key;

/** What a key hashes to. */
typedef struct scalebloom_digest {
    uint64_t low;  /**< The first 64 bits. */
    uint64_t high; /**< The other 64. */
} scalebloom_digest;

/** How keys become bits. */
enum scalebloom_scheme {
    /** Blocked. It is classic for scalebloom_create_sized(), and the table to remove or forget. */
    SCALEBLOOM_SCHEME_DEFAULT = 0,
    SCALEBLOOM_SCHEME_BLOCKED = 1,    /**< Cache-line blocks: the fastest, and its rate holds. */
    SCALEBLOOM_SCHEME_CLASSIC = 2,    /**< The textbook's geometry: the fewest bits. */
    SCALEBLOOM_SCHEME_DISTILLATE = 3, /**< The distillate library's bits. The seed has 32 bits. */
    SCALEBLOOM_SCHEME_BLOOMJ = 4,     /**< The bits of Jennifer's bloom.j. Fixed, with no seed. */
    /**
     * The table: one place in memory a lookup, and no doubling of memory. It is never fixed, has no
     * `growth` or `tightening`, and takes any `epsilon / shards` from 1e-16 up.
     */
    SCALEBLOOM_SCHEME_TABLE = 5,
    SCALEBLOOM_SCHEME_SEALED = 6,  /**< What scalebloom_seal() makes, and nothing else does. */
    SCALEBLOOM_SCHEME_PARQUET = 7, /**< Parquet's split blocks. Fixed, with no seed. */
    SCALEBLOOM_SCHEME_GUAVA = 8,   /**< Guava's MURMUR128_MITZ_64. Fixed, with no seed. */
    SCALEBLOOM_SCHEME_SPARK1 =
        9, /**< Spark's version 1, which every Spark reads. Fixed, with no seed. */
    SCALEBLOOM_SCHEME_SPARK2 =
        10, /**< Spark's version 2, from 4.1 on. Fixed, with a seed of 32 bits. */
    SCALEBLOOM_SCHEME_DCSO = 11 /**< The bits of DCSO's bloom. Fixed, with no seed. */
};

/** The inner loops of the blocked scheme and of the table. All give the same bytes. */
enum scalebloom_kernel {
    SCALEBLOOM_KERNEL_AUTO = 0,     /**< The best that the CPU has. */
    SCALEBLOOM_KERNEL_PORTABLE = 1, /**< Plain C. The other schemes always run on this. */
    SCALEBLOOM_KERNEL_AVX2 = 2,     /**< x86 with AVX2, BMI1 and BMI2. */
    SCALEBLOOM_KERNEL_AVX512 = 3,   /**< Those and AVX-512F. A table runs on AVX2 instead. */
    SCALEBLOOM_KERNEL_NEON = 4      /**< Little-endian AArch64. */
};

/** Bits for `scalebloom_options.flags`. A call ignores those that do not concern it. */
enum scalebloom_flag {
    /** `epsilon` is the first stage's target p0; the chain's bound is `p0 / (1 - tightening)`. */
    SCALEBLOOM_FIRST_STAGE_RATE = 1,
    /**
     * Threads may add beside each other and beside every shared call. A key whose add has returned
     * is found by every thread and is in every later save. Of the threads that add one key, at most
     * one is told that it is new. A chain's lookups take no lock. A table has a lock for each part,
     * and its lookups wait only for a change to their own part, which at most rebuilds it.
     */
    SCALEBLOOM_CONCURRENT = 2,
    /**
     * A view checks its settings and sizes but does not read its bits for their checksum. Calls
     * that make another filter or a file of it check them then, and may fail with
     * #SCALEBLOOM_ECHECKSUM.
     */
    SCALEBLOOM_NO_VERIFY = 4,
    /**
     * Opens a filter whose hasher is not at hand, to inspect, unite or convert it. Such a filter
     * refuses to add or hash a key (#SCALEBLOOM_EMISMATCH) and answers "probably" for every key.
     * The digest calls work as usual.
     */
    SCALEBLOOM_WITHOUT_HASHER = 8,
    /** Keys can be removed, and every add counts; see @ref scalebloom_forgetting. It is stored. */
    SCALEBLOOM_REMOVABLE = 16,
    /**
     * Records that the window is in Unix seconds, so that the command may set the filter's time.
     * The library still reads no clock. It is stored.
     */
    SCALEBLOOM_UNIX_TIME = 32,
    /** Fails with #SCALEBLOOM_EBUSY rather than wait for another writer to finish with a file. */
    SCALEBLOOM_NO_WAIT = 64,
    /**
     * The keys are known to be distinct, so a chain or a fixed filter adds them without looking
     * first: each counts, and is told new. A repeat costs room, never the rate. A table ignores it.
     */
    SCALEBLOOM_DISTINCT_KEYS = 128,
    /**
     * Keys are UTF-8, and every call folds their case by Unicode's rules, without normalising. It
     * is stored, as is the next. Neither goes with a hasher, another program's scheme or an integer
     * key type, and a build without utf8proc answers #SCALEBLOOM_ENOTSUP.
     */
    SCALEBLOOM_IGNORE_CASE = 256,
    /** Every call drops the white space around a key, or around each of its fields. */
    SCALEBLOOM_TRIM = 512,
    /** Adding a key that a window holds does not start its time anew. */
    SCALEBLOOM_NO_RENEWAL = 1024,
    /**
     * A fixed filter answers #SCALEBLOOM_ELIMIT rather than pass both its size and its epsilon, or
     * with no epsilon, 1.25 times its capacity.
     */
    SCALEBLOOM_NO_OVERFILL = 2048,
    /** A wait for another writer ends with #SCALEBLOOM_EBUSY when a signal's handler cuts in. */
    SCALEBLOOM_INTERRUPTIBLE = 4096
};

/**
 * What bytes a client makes of a number. The library only keeps it. Filters of two different types
 * do not unite, and one whose type is unsaid goes with any. Other programs' formats cannot keep it,
 * and releases before 1.3 refuse a file that has one.
 */
enum scalebloom_key_type {
    SCALEBLOOM_KEYS_UNSAID = 0, /**< Text in the command, and 8 bytes for a Python integer. */
    SCALEBLOOM_KEYS_TEXT = 1,   /**< Its decimal digits. */
    SCALEBLOOM_KEYS_INT32 = 2,  /**< 4 little-endian bytes, for -2^31 to 2^32 - 1. */
    SCALEBLOOM_KEYS_INT64 = 3   /**< 8 little-endian bytes, for -2^63 to 2^64 - 1. */
};

/**
 * The caller's hash, for the blocked and classic schemes and the table.
 *
 * It is called once a key and only on the caller's keys, which may therefore be structs that hold
 * pointers. Its digest is remixed, so a weak hash still spreads. A narrow one sets a floor of
 * `keys / 2^bits` under the rate. The reported rates include the floor, and a filter refuses to
 * grow rather than let the floor take its rate past epsilon.
 *
 * Without a function it is the built-in XXH3-128 under another name, by which the caller says that
 * it prepares its keys in some way. A filter that ignores case or trims has the name
 * "xxh3-128 ignore-case", "xxh3-128 trim" or "xxh3-128 ignore-case trim", and needs no hasher.
 */
typedef struct scalebloom_hasher {
    size_t size; /**< `sizeof(scalebloom_hasher)`. */
    /** Printable ASCII, and not "xxh3-128". Stored, and compared on load and union. */
    const char *name;
    /** Fills `out`, which starts as zero. Every thread that uses the filter calls it. May be NULL.
     */
    void (*hash)(void *context, const void *key, size_t size, uint64_t seed,
                 scalebloom_digest *out);
    void *context; /**< Borrowed for as long as the filter and its copies live. */
    size_t bits;   /**< How many bits of the digest it fills, from 32 to 128. 0 means 128. */
} scalebloom_hasher;

/**
 * The caller's allocator. All of a filter's memory comes from it, bar the JSON parser's. It may be
 * called with the filter's lock held, and must not call back into that filter. Threads that share a
 * filter may call it at the same time.
 *
 * Set either `allocate` and `release`, or `plain_malloc` and `plain_free`.
 */
typedef struct scalebloom_allocator {
    size_t size; /**< `sizeof(scalebloom_allocator)`. */
    /**
     * Returns memory, which need not be zeroed, or NULL. `alignment` is a power of two up to 64,
     * and `size` a multiple of it.
     */
    void *(*allocate)(void *context, size_t size, size_t alignment);
    /** Takes back a block, with the size that it was allocated with. */
    void (*release)(void *context, void *block, size_t size);
    void *context; /**< Borrowed for as long as the filter and its copies live. */
    /** Like `malloc`, with any alignment. A block is asked for with up to 64 bytes more, to align
     * it.
     */
    void *(*plain_malloc)(size_t size);
    void (*plain_free)(void *block); /**< Like `free`. It is never given NULL. */
    /** Like `calloc`, beside those two, or NULL. It spares the pause to clear a large block. */
    void *(*plain_calloc)(size_t count, size_t size);
} scalebloom_allocator;

/**
 * Settings. NULL in place of the struct means all defaults.
 *
 * `growth`, `tightening`, `seed`, `scheme`, `shards`, `window`, `key_type` and some flags are
 * stored in the filter and its files. The rest belong to one handle, and are all that loading looks
 * at. A filter copies the hasher, its name and the allocator.
 */
typedef struct scalebloom_options {
    size_t size;                           /**< `sizeof(scalebloom_options)`. */
    const scalebloom_hasher *hasher;       /**< Default: the scheme's own hash. */
    const scalebloom_allocator *allocator; /**< Default: the C library and anonymous mappings. */
    /**
     * The most memory that the filter may keep. While a table rebuilds one of its parts it takes up
     * to 16 MiB more, and while it merges, a copy of itself. Default: no limit.
     */
    size_t max_bytes;
    double growth;     /**< Each stage's capacity over the last one's, above 1. Default: 2. */
    double tightening; /**< Each stage's target over the last one's, in (0, 1). Default: 0.85. */
    uint64_t seed;     /**< The hash's seed. */
    uint32_t scheme;   /**< A #scalebloom_scheme. */
    uint32_t shards;   /**< Sizes it so that this many filters unite in epsilon. Default: 1. */
    uint32_t kernel;   /**< A #scalebloom_kernel. */
    uint32_t flags;    /**< Any #scalebloom_flag values, ORed. */
    uint64_t window;   /**< Keys expire after this long; see @ref scalebloom_forgetting. */
    uint64_t key_type; /**< A #scalebloom_key_type. */
} scalebloom_options;

/* clang-format off */
/** Initialises a #scalebloom_options to the defaults, in C or C++. */
#define SCALEBLOOM_OPTIONS_INIT {sizeof(scalebloom_options), NULL, NULL, 0,0,0,0,0,0,0,0,0,0}
/* clang-format on */

/**
 * Does what #SCALEBLOOM_OPTIONS_INIT does, for callers without the C preprocessor. `size` is the
 * size of the caller's struct.
 * @return 0, or #SCALEBLOOM_EINVAL for NULL or a size that no such struct has.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_options_init(scalebloom_options *options, size_t size);

/**
 * Makes a growing filter that starts with room for `n` keys and whose false-positive rate stays
 * within `epsilon`, which lies in (0, 1), however many keys come.
 * @return 0, #SCALEBLOOM_EINVAL, #SCALEBLOOM_ELIMIT, #SCALEBLOOM_ENOMEM or #SCALEBLOOM_ENOTSUP.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads any
 */
SCALEBLOOM_API int scalebloom_create(scalebloom **out, uint64_t n, double epsilon,
                                     const scalebloom_options *options, scalebloom_error *error);

/**
 * Makes a filter of one stage, sized for `n` keys at `epsilon`. It takes keys past `n`, and
 * scalebloom_rate() then says where it stands.
 * @return As scalebloom_create().
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads any
 */
SCALEBLOOM_API int scalebloom_create_fixed(scalebloom **out, uint64_t n, double epsilon,
                                           const scalebloom_options *options,
                                           scalebloom_error *error);

/**
 * Makes a fixed filter of exactly `bits` bits, of which a key sets `hashes`. It is classic unless
 * another scheme is named; blocked needs multiples of 512 and 8, and Parquet 8 hashes and a power
 * of two from 256 to 2^30. It has no epsilon and no shards, and its capacity is `bits * ln(2) /
 * hashes`.
 * @return As scalebloom_create().
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads any
 */
SCALEBLOOM_API int scalebloom_create_sized(scalebloom **out, uint64_t bits, uint32_t hashes,
                                           const scalebloom_options *options,
                                           scalebloom_error *error);

/**
 * Makes a growing filter that holds `keys`, with `n` their count (1 when there are none).
 * @return As scalebloom_create().
 * @owns The caller frees `*out` with scalebloom_free(). The keys are not kept.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_create_from(scalebloom **out, const scalebloom_key *keys,
                                          size_t count, double epsilon,
                                          const scalebloom_options *options,
                                          scalebloom_error *error);

/**
 * Makes an equal filter with the same handle options. A copy of a view can be added to.
 * @return 0, #SCALEBLOOM_EINVAL, #SCALEBLOOM_ENOMEM, or #SCALEBLOOM_ELIMIT for a view whose bits
 * are past its max_bytes.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_copy(scalebloom **out, const scalebloom *filter,
                                   scalebloom_error *error);

/**
 * Forgets every key, and goes back to the size of its first stage. Epsilon stays as it is, even if
 * a union has raised it, and so does a window's time.
 * @return 0, #SCALEBLOOM_EINVAL or #SCALEBLOOM_EREADONLY. A table, which is made anew, can also
 * fail as scalebloom_create() does.
 * @threads exclusive
 */
SCALEBLOOM_API int scalebloom_clear(scalebloom *filter);

/**
 * Frees a filter, and does not sync it. NULL is allowed. It cannot fail.
 * @threads exclusive
 */
SCALEBLOOM_API void scalebloom_free(scalebloom *filter);

/**
 * Gives the memory that scalebloom_create() with these settings keeps once it holds `keys` keys,
 * which is the lowest max_bytes that lets them all in. A table's size depends a little on the keys,
 * so its figure has a margin. With #SCALEBLOOM_SCHEME_SEALED it is that of a
 * filter sealed from a much tighter table. For a window, give it 1.4 times the keys of one window's
 * time. Nothing is allocated, and max_bytes is not looked at.
 * @return 0, #SCALEBLOOM_EINVAL, #SCALEBLOOM_ENOTSUP, or #SCALEBLOOM_ELIMIT when such a filter
 * cannot grow that far.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_estimate_bytes(uint64_t *bytes, uint64_t keys, uint64_t n,
                                             double epsilon, const scalebloom_options *options,
                                             scalebloom_error *error);

/**
 * Gives the memory that scalebloom_create_fixed() with these settings keeps.
 * @return As scalebloom_estimate_bytes().
 * @threads any
 */
SCALEBLOOM_API int scalebloom_estimate_fixed_bytes(uint64_t *bytes, uint64_t n, double epsilon,
                                                   const scalebloom_options *options,
                                                   scalebloom_error *error);

/**
 * @}
 * @defgroup scalebloom_keys Add keys to a filter and look them up
 *
 * A filter keeps no pointer to a key. A key is invalid when its data is NULL and its size is not
 * 0, when its offsets run backward, when it is not UTF-8 under #SCALEBLOOM_IGNORE_CASE, or when it
 * has 2 GiB or more in the distillate scheme. Adding it fails with #SCALEBLOOM_EINVAL, and it is
 * never found.
 *
 * A batch gives exactly the answers and bits of the same single calls in order, and is faster
 * from a few dozen keys up.
 * @{
 */

/**
 * Adds a key. One that the filter already holds, or seems to, is not counted again, unless the
 * filter is removable.
 * @return 1 if the key is new, 0 if it was held, #SCALEBLOOM_EINVAL, #SCALEBLOOM_EREADONLY,
 * #SCALEBLOOM_EMISMATCH (see #SCALEBLOOM_WITHOUT_HASHER), or, when the filter cannot grow,
 * #SCALEBLOOM_ENOMEM or #SCALEBLOOM_ELIMIT. Every earlier key is then still held, and
 * scalebloom_explain() names the cause.
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_add(scalebloom *filter, const void *key, size_t size);

/**
 * Looks a key up. It cannot fail.
 * @return false if the key was certainly never added, true if it probably was.
 * @threads shared
 */
SCALEBLOOM_API bool scalebloom_has(const scalebloom *filter, const void *key, size_t size);

/**
 * Adds `count` keys. The first `*done` are in, which is all of them on success, and `is_new` says
 * of each of those whether it was new. `is_new` and `done` may be NULL.
 * @return 0, or an error of scalebloom_add().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_add_many(scalebloom *filter, const scalebloom_key *keys, size_t count,
                                       bool *is_new, size_t *done);

/**
 * Looks `count` keys up, and puts each answer in `found`, which may be NULL. It cannot fail.
 * @return How many were found.
 * @threads shared
 */
SCALEBLOOM_API size_t scalebloom_has_many(const scalebloom *filter, const scalebloom_key *keys,
                                          size_t count, bool *found);

/**
 * scalebloom_add_many() over one buffer: key i is the bytes of `data` from `offsets[i]` up to
 * `offsets[i + 1]`, so there are `count + 1` offsets.
 *
 * Arrow's large binary and large string arrays have this layout. Their offsets are signed but never
 * negative, so cast the pointer. For a slice, pass `offsets + array->offset` and `data` as it is.
 * A null slot has offsets too, and would be taken as a key, usually the empty one. To leave nulls
 * out, add each run of valid slots by itself, and mask the answers of a lookup with the validity
 * bitmap.
 * @return 0, or an error of scalebloom_add().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_add_packed(scalebloom *filter, const void *data,
                                         const uint64_t *offsets, size_t count, bool *is_new,
                                         size_t *done);

/**
 * scalebloom_has_many() over the layout of scalebloom_add_packed(). It cannot fail.
 * @return How many were found.
 * @threads shared
 */
SCALEBLOOM_API size_t scalebloom_has_packed(const scalebloom *filter, const void *data,
                                            const uint64_t *offsets, size_t count, bool *found);

/**
 * scalebloom_add_packed() with 32-bit offsets, as in Arrow's binary and string layouts.
 * @return 0, or an error of scalebloom_add().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_add_packed32(scalebloom *filter, const void *data,
                                           const uint32_t *offsets, size_t count, bool *is_new,
                                           size_t *done);

/**
 * scalebloom_has_packed() with 32-bit offsets. It cannot fail.
 * @return How many were found.
 * @threads shared
 */
SCALEBLOOM_API size_t scalebloom_has_packed32(const scalebloom *filter, const void *data,
                                              const uint32_t *offsets, size_t count, bool *found);

/**
 * scalebloom_add_many() over `count` keys of `width` bytes each, end to end in `data`.
 * @return 0, or an error of scalebloom_add().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_add_array(scalebloom *filter, const void *data, size_t width,
                                        size_t count, bool *is_new, size_t *done);

/**
 * scalebloom_has_many() over the layout of scalebloom_add_array(). It cannot fail.
 * @return How many were found.
 * @threads shared
 */
SCALEBLOOM_API size_t scalebloom_has_array(const scalebloom *filter, const void *data, size_t width,
                                           size_t count, bool *found);

/**
 * Hashes a key once, for the digest calls of every filter that is scalebloom_compatible() with
 * this one. The digest of a built-in hash is a permutation of that hash's own output.
 * @return 0, #SCALEBLOOM_EINVAL or #SCALEBLOOM_EMISMATCH (see #SCALEBLOOM_WITHOUT_HASHER).
 * @threads shared, and safe beside any call but scalebloom_free()
 */
SCALEBLOOM_API int scalebloom_hash(const scalebloom *filter, const void *key, size_t size,
                                   scalebloom_digest *out);

/**
 * scalebloom_add() for the key that has this digest. Digests are remixed, so any distinct values
 * spread well.
 * @return As scalebloom_add().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_add_digest(scalebloom *filter, scalebloom_digest digest);

/**
 * scalebloom_has() for the key that has this digest. It cannot fail.
 * @return false if the key was certainly never added, true if it probably was.
 * @threads shared
 */
SCALEBLOOM_API bool scalebloom_has_digest(const scalebloom *filter, scalebloom_digest digest);

/**
 * scalebloom_hash() for `count` keys, whose digests it puts in `digests`.
 * @return As scalebloom_hash().
 * @threads shared, and safe beside any call but scalebloom_free()
 */
SCALEBLOOM_API int scalebloom_hash_many(const scalebloom *filter, const scalebloom_key *keys,
                                        size_t count, scalebloom_digest *digests);

/** The size of a field that is null, whose data is NULL. It differs from an empty field. */
#define SCALEBLOOM_NULL_FIELD SIZE_MAX
/** OR this into the size of a field that is not text, so that it is neither folded nor trimmed. */
#define SCALEBLOOM_BINARY_FIELD (SIZE_MAX / 2 + 1)

/**
 * Gives the digests of `count` keys of `width` fields each, which lie row after row. The key of one
 * field is its value, and may not be null. Several are joined as the command and Python join them,
 * so that "a", "bc" is not "ab", "c"; each then has under 4 GiB.
 * @return As scalebloom_hash(), or #SCALEBLOOM_ENOMEM for a row of several KiB.
 * @threads shared, and safe beside any call but scalebloom_free()
 */
SCALEBLOOM_API int scalebloom_hash_rows(const scalebloom *filter, const scalebloom_key *fields,
                                        size_t width, size_t count, scalebloom_digest *digests);

/**
 * scalebloom_hash_rows() for a filter that is yet to be made with these options.
 * @return As that, or as scalebloom_create() for a scheme, hasher, seed or folding that no filter
 * can have.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_hash_for(const scalebloom_options *options,
                                       const scalebloom_key *fields, size_t width, size_t count,
                                       scalebloom_digest *digests);

/**
 * scalebloom_add_many() for the keys that have these digests.
 * @return 0, or an error of scalebloom_add().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_add_digests(scalebloom *filter, const scalebloom_digest *digests,
                                          size_t count, bool *is_new, size_t *done);

/**
 * scalebloom_has_many() for the keys that have these digests. It cannot fail.
 * @return How many were found.
 * @threads shared
 */
SCALEBLOOM_API size_t scalebloom_has_digests(const scalebloom *filter,
                                             const scalebloom_digest *digests, size_t count,
                                             bool *found);

/**
 * Tells whether two filters hash alike. It cannot fail.
 * @return true if the hash's name, width and seed are the same.
 * @threads shared
 */
SCALEBLOOM_API bool scalebloom_compatible(const scalebloom *a, const scalebloom *b);

/**
 * Tells whether the filter's next step of growth is within every limit, and if not, which one stops
 * it. A fixed filter never grows, and passes. A table also refuses a key whose digest shares a
 * bucket with hundreds of others, as only chosen keys do.
 * @return 0, #SCALEBLOOM_EINVAL, #SCALEBLOOM_ELIMIT, or #SCALEBLOOM_EREADONLY for a sealed filter.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_check_growth(const scalebloom *filter, scalebloom_error *error);

/**
 * Gives a number of new keys that surely fit, unless memory runs out, the keys are chosen, or a
 * removable table has most of its keys many times over. More may, so ask again once they are in. A
 * fixed filter is full at its size or, if it has no epsilon, at `rate` unless that is 0.
 * @return The keys, which are 0 only if it is full or read-only.
 * @threads shared
 */
SCALEBLOOM_API uint64_t scalebloom_room(const scalebloom *filter, double rate);

/**
 * Fills `error` with the cause of a `code` that a call for keys has just returned, or with
 * #SCALEBLOOM_ELIMIT, of a scalebloom_room() of 0.
 * @return `code`.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_explain(const scalebloom *filter, int code, scalebloom_error *error);

/**
 * @}
 * @defgroup scalebloom_forgetting Remove keys, and forget old ones
 *
 * A table can do either, but not both, and which is chosen when it is made. It gives its memory
 * back as it empties, and keeps its rate through any amount of growing and shrinking.
 *
 * With #SCALEBLOOM_REMOVABLE every add counts: a key that was added k times is held until it has
 * been removed k times. An add still tells whether the key seemed new. **Remove only keys that were
 * added.** One that was not tests present as often as the rate, and removing it then erases another
 * key. No filter can prevent that. A key that was added before the table grew many thousandfold may
 * leave copies behind, within the rate. They go when the count is back at 0, unless the table was
 * loaded or united, since a count from elsewhere may be wrong; scalebloom_clear() drops them then.
 *
 * With `options.window`, the caller owns the clock and its unit, such as seconds or a count of
 * events. A key that is added at time t is held while `now <= t + window`, and is forgotten once
 * `now > t + window + ceil(window / 8)`. Adding it again starts its time anew, unless the handle
 * has #SCALEBLOOM_NO_RENEWAL; a lookup does not. A window that max_bytes keeps from growing drops
 * what has expired, and then refuses adds. It never forgets a key early.
 * @{
 */

/**
 * Takes back one add of a key.
 * @return 1 if it was removed, 0 if it was not held, #SCALEBLOOM_ENOTSUP unless the filter was made
 * with #SCALEBLOOM_REMOVABLE, #SCALEBLOOM_EINVAL, #SCALEBLOOM_EREADONLY or #SCALEBLOOM_EMISMATCH.
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_remove(scalebloom *filter, const void *key, size_t size);

/**
 * Removes `count` keys. The first `*done` are dealt with, which is all of them on success, and
 * `removed` says of each of those whether it was held. `removed` and `done` may be NULL.
 * @return 0, or an error of scalebloom_remove().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_remove_many(scalebloom *filter, const scalebloom_key *keys,
                                          size_t count, bool *removed, size_t *done);

/**
 * scalebloom_remove() for the key that has this digest.
 * @return As scalebloom_remove().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_remove_digest(scalebloom *filter, scalebloom_digest digest);

/**
 * scalebloom_remove_many() for the keys that have these digests.
 * @return 0, or an error of scalebloom_remove().
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_remove_digests(scalebloom *filter, const scalebloom_digest *digests,
                                             size_t count, bool *removed, size_t *done);

/**
 * Sets a window's time. Time never runs back, so an earlier `now` is ignored. Keys that were added
 * before the first call count as added at its time. A view takes it too. Each call gives back the
 * memory of at most one part that has mostly expired, so call it now and then even when no keys
 * come.
 * @return 0, #SCALEBLOOM_EINVAL, or #SCALEBLOOM_ENOTSUP unless the filter was made with a window.
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_set_time(scalebloom *filter, uint64_t now);

/**
 * Sets the time of a window with #SCALEBLOOM_UNIX_TIME, and leaves any other filter alone. If the
 * clock has gone back by more than the window, it does as scalebloom_set_window(), in a view too;
 * between turns at a file, that waits for the next turn.
 * @return 0; 1 if it went back; or an error of scalebloom_set_window().
 * @threads adding, but exclusive if `now` may be more than the window before the filter's time
 */
SCALEBLOOM_API int scalebloom_follow_clock(scalebloom *filter, uint64_t now,
                                           scalebloom_error *error);

/**
 * Replays events in batches. A window's time is the latest of its events', which may be a little
 * out of order. This moves it past as many of `times` as can be added or looked up together, with
 * the answers of setting the time before each.
 * @return Their number. It is 0 if the first is late by more than the window, or if the filter has
 * no window or has #SCALEBLOOM_UNIX_TIME.
 * @threads adding
 */
SCALEBLOOM_API size_t scalebloom_follow_events(scalebloom *filter, const uint64_t *times,
                                               size_t count);

/**
 * Calls `look` with the filter as it will be at the time `now`, and then leaves it as it was. That
 * lets a lookup see keys expire without changing what would be saved. `look` may make shared calls,
 * and is given a filter without a window as it is. It cannot fail.
 * @threads exclusive
 */
SCALEBLOOM_API void scalebloom_look_ahead(scalebloom *filter, uint64_t now,
                                          void (*look)(const scalebloom *filter, void *context),
                                          void *context);

/**
 * Gives a window another length (0 keeps it) and sets its time to `now`, even if that is earlier.
 * No time passes: every key that was held keeps its age, and none is forgotten early. Such a key
 * may stay for an eighth of the old window more than others. The table is built anew beside the
 * old.
 * @return 0, #SCALEBLOOM_EINVAL, #SCALEBLOOM_EREADONLY, #SCALEBLOOM_ENOMEM, #SCALEBLOOM_ELIMIT, or
 * #SCALEBLOOM_ENOTSUP unless the filter was made with a window.
 * @threads exclusive
 */
SCALEBLOOM_API int scalebloom_set_window(scalebloom *filter, uint64_t window, uint64_t now,
                                         scalebloom_error *error);

/**
 * @}
 * @defgroup scalebloom_inspecting Read a filter's settings, size and rate
 *
 * The calls that return a number or a truth value cannot fail, and none of these allocates.
 * @{
 */

/** A filter's settings and state, beyond those that have a call of their own. */
typedef struct scalebloom_info {
    size_t size;            /**< Set it to `sizeof(scalebloom_info)` before the call. */
    const char *hash_name;  /**< Printable ASCII. It lives as long as the filter. */
    uint64_t n;             /**< The keys that it started with room for. */
    uint64_t bytes;         /**< The memory that counts against max_bytes. */
    uint32_t scheme;        /**< A #scalebloom_scheme. */
    uint32_t shards;        /**< How many such filters unite within epsilon. */
    uint32_t hash_bits;     /**< The hash's width. */
    uint32_t kernel;        /**< The #scalebloom_kernel that runs. */
    uint32_t format;        /**< The #scalebloom_format that it was read from, or 0. */
    uint32_t flags;         /**< The flags that it was made or opened with, and those stored. */
    uint32_t growing;       /**< 1 if it grows, 0 if it is fixed. */
    uint32_t read_only;     /**< 1 if it is a view, sealed or between turns, else 0. */
    uint64_t window;        /**< How long it holds a key, or 0 if keys never expire. */
    uint64_t time;          /**< The latest time that it was given, or 0. */
    uint64_t journal_bytes; /**< In the file that it was read from, or last synced to. */
    const char *kind;       /**< "chain", "fixed", "table" or "sealed". */
    size_t key_type;        /**< A #scalebloom_key_type. */
} scalebloom_info;

/** One stage. A table or a sealed filter reports itself as one, with no `data` or `hashes`; `fill`
 * is of its slots. */
typedef struct scalebloom_stage_info {
    size_t size; /**< Set it to `sizeof(scalebloom_stage_info)` before the call. */
    /**
     * The bits: bit p is `1 << p % 8` of byte `p / 8`. They are the filter's, and last until it is
     * cleared, merged into or freed. Do not read them beside an add.
     */
    const unsigned char *data;
    uint64_t bits;     /**< m, the number of bits. */
    uint64_t capacity; /**< The keys that this filter puts in it before moving on. */
    uint64_t count;    /**< The keys in it; an upper estimate after a union. */
    double target;     /**< The rate that it was sized for, or 0 if it was given a shape. */
    double fill;       /**< The fraction of its bits that are set. */
    double rate;       /**< Its false-positive rate, measured from the bits. */
    uint32_t hashes;   /**< k, the bits that a key sets. */
    uint32_t shards;   /**< It was sized for this many times its capacity. */
} scalebloom_stage_info;

/**
 * Counts the keys that were new when added. After a union it is an upper estimate, and for a file
 * that stores no count it is estimated from the bits. A removable filter counts its adds less its
 * removes. A window counts the keys that it holds now, a few of them twice while it grows.
 * @return The count.
 * @threads shared
 */
SCALEBLOOM_API uint64_t scalebloom_count(const scalebloom *filter);

/**
 * Gives the keys that fit before it grows. For a chain with shards that is one shard's share.
 * scalebloom_count() can pass it, after a union or in an overfull fixed filter.
 * @return The sum of the stages' capacities.
 * @threads shared
 */
SCALEBLOOM_API uint64_t scalebloom_capacity(const scalebloom *filter);

/**
 * Sums the stages' sizes.
 * @return The number of bits.
 * @threads shared
 */
SCALEBLOOM_API uint64_t scalebloom_bits(const scalebloom *filter);

/**
 * Gives the cost of a key in a full filter.
 * @return scalebloom_bits() over scalebloom_capacity().
 * @threads shared
 */
SCALEBLOOM_API double scalebloom_bits_per_key(const scalebloom *filter);

/**
 * Counts the stages.
 * @return At least 1.
 * @threads shared
 */
SCALEBLOOM_API size_t scalebloom_stages(const scalebloom *filter);

/**
 * Gives the hash's seed.
 * @return The seed.
 * @threads shared
 */
SCALEBLOOM_API uint64_t scalebloom_seed(const scalebloom *filter);

/**
 * Gives the bound on the whole filter's rate.
 * @return Epsilon, or 0 for a filter made from a shape or read from a file that stores none.
 * @threads shared
 */
SCALEBLOOM_API double scalebloom_epsilon(const scalebloom *filter);

/**
 * Gives the ratio of each stage's capacity to the last one's.
 * @return The growth, or 0 for a fixed filter or a table.
 * @threads shared
 */
SCALEBLOOM_API double scalebloom_growth(const scalebloom *filter);

/**
 * Gives the ratio of each stage's target to the last one's.
 * @return The tightening, or 0 for a fixed filter or a table.
 * @threads shared
 */
SCALEBLOOM_API double scalebloom_tightening(const scalebloom *filter);

/**
 * Measures the false-positive rate from the bits, all of which it reads. Concurrent adds go on
 * meanwhile. The distillate and bloom.j schemes give the textbook's figure, as distillate
 * does, which their correlated positions exceed in small stages. A small filter of Guava, Spark or
 * DCSO is tried with random keys, which takes up to a fifth of a second.
 * @return A rate in [0, 1].
 * @threads shared
 */
SCALEBLOOM_API double scalebloom_rate(const scalebloom *filter);

/**
 * Predicts the false-positive rate from the stages' counts, without reading the bits.
 * @return A rate in [0, 1].
 * @threads shared
 */
SCALEBLOOM_API double scalebloom_expected_rate(const scalebloom *filter);

/**
 * Compares stored settings, stages, counts and bits. The order of the keys matters to a growing
 * filter; handle options do not.
 * @return true exactly when the two have the same native bytes.
 * @threads shared
 */
SCALEBLOOM_API bool scalebloom_equals(const scalebloom *a, const scalebloom *b);

/**
 * Checks that a filter has each stored setting that is given here as other than 0. A union may have
 * raised its epsilon, and its key type may be unsaid.
 * @return 0, #SCALEBLOOM_EINVAL, or #SCALEBLOOM_EMISMATCH with the setting in the message.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_match(const scalebloom *filter, uint64_t n, double epsilon,
                                    const scalebloom_options *options, scalebloom_error *error);

/**
 * Fills the caller's `info`, as far as its `size` goes.
 * @return 0 or #SCALEBLOOM_EINVAL.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_get_info(const scalebloom *filter, scalebloom_info *info);

/**
 * Fills the caller's `info` for stage `index`, counted from the oldest. It reads the stage's bits.
 * @return 0, or #SCALEBLOOM_EINVAL, also when there is no such stage.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_get_stage_info(const scalebloom *filter, size_t index,
                                             scalebloom_stage_info *info);

/**
 * Names a #scalebloom_scheme. They are numbered from 1 without gaps.
 * @return A static string, or NULL for any other number.
 * @threads any
 */
SCALEBLOOM_API const char *scalebloom_scheme_name(int scheme);

/** What a scheme can do. */
typedef struct scalebloom_scheme_info {
    size_t size;       /**< Set it to `sizeof(scalebloom_scheme_info)` before the call. */
    const char *kind;  /**< "chain", "fixed" if it has no growing filters, "table" or "sealed". */
    uint64_t max_seed; /**< 0 if it has no seed. */
    uint32_t format;   /**< The #scalebloom_format of the program whose bits it has, or 0. */
    uint32_t grows;    /**< 1 if scalebloom_create() takes it, else 0. */
} scalebloom_scheme_info;

/**
 * Fills the caller's `info` for a #scalebloom_scheme, as far as its `size` goes. A format's usual
 * scheme is the first that has that format.
 * @return 0, #SCALEBLOOM_EINVAL, or #SCALEBLOOM_ENOTSUP if this build lacks the scheme.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_get_scheme_info(int scheme, scalebloom_scheme_info *info);

/**
 * Names a #scalebloom_kernel, whether or not this CPU has it. They are numbered from 1 without
 * gaps.
 * @return A static string, or NULL for any other number.
 * @threads any
 */
SCALEBLOOM_API const char *scalebloom_kernel_name(int kernel);

/**
 * @}
 * @defgroup scalebloom_uniting Unite filters and keep their rate
 *
 * The rates of two filters add up when they are united, so a union takes the highest rate that the
 * caller accepts: `max_rate`. 0 means the larger of the two epsilons. For growing filters that are
 * within their epsilons, the sum of the two passes, unless a narrow hash or a rate near 1e-16
 * leaves no room for more keys. The limit becomes the result's epsilon and holds as the result goes
 * on growing, as far as the scheme keeps a rate.
 *
 * Up to W filters made with the same settings and `shards = W` unite within their epsilon, in any
 * order. Each such table takes `log2(W)` more bits a key. Each such chain takes the memory of all
 * W, and their union has no more stages than the longest. Outside the blocked scheme a stage of a
 * few keys may measure past its target, and such a union is then refused.
 *
 * Keys that both filters hold are counted about once, and an empty filter costs nothing.
 *
 * Any two growing filters with the same scheme, hash and seed can be united. Removable tables unite
 * only with each other, and add their counts. Windows must be equal, and keep the later time. Two
 * fixed filters must also have one shape, or in Parquet's scheme sizes that differ by a power of
 * two; they are ORed. That is refused when the result measures past the limit, unless it was sized
 * for those keys at a rate within the limit. Two that have no epsilon have no limit at `max_rate`
 * 0.
 * @{
 */

/**
 * Makes a filter that holds the keys of both. It takes `a`'s settings and handle options.
 * @return 0; #SCALEBLOOM_ERATE, with the rate needed in the message; #SCALEBLOOM_EMISMATCH;
 * #SCALEBLOOM_EINVAL for a `max_rate` that is negative, or above both 1 and the sum of the
 * epsilons; #SCALEBLOOM_ENOMEM or #SCALEBLOOM_ELIMIT.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_union(scalebloom **out, const scalebloom *a, const scalebloom *b,
                                    double max_rate, scalebloom_error *error);

/**
 * scalebloom_union() of `count` filters, at least one, in time that follows their total size. It
 * takes the first's settings, and a `max_rate` of 0 means the largest epsilon. Concurrent tables
 * are copied first.
 * @return As scalebloom_union(). The rate in the message does for all the filters.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_union_many(scalebloom **out, const scalebloom *const *filters,
                                         size_t count, double max_rate, scalebloom_error *error);

/**
 * scalebloom_union() in place. Merging the same filter again changes nothing, unless it is
 * removable. A table takes a much smaller one where it lies, and is otherwise built anew.
 * @return As scalebloom_union(), or #SCALEBLOOM_EREADONLY.
 * @threads exclusive for `into`, shared for `from`
 */
SCALEBLOOM_API int scalebloom_merge(scalebloom *into, const scalebloom *from, double max_rate,
                                    scalebloom_error *error);

/**
 * Finds what a union of the two would cost, without making it. It cannot fail.
 * @return The lowest `max_rate` that passes, or infinity if the two cannot be united.
 * @threads shared
 */
SCALEBLOOM_API double scalebloom_union_rate(const scalebloom *a, const scalebloom *b);

/**
 * Makes a filter that holds every key that both hold, within the larger epsilon. It takes `a`'s
 * settings and handle options. The two are tables or sealed filters that could be united, or fixed
 * filters of one shape. Of a key that removable tables count, it keeps the lesser count.
 * @return 0; #SCALEBLOOM_ENOTSUP for growing chains; #SCALEBLOOM_EMISMATCH, #SCALEBLOOM_EINVAL,
 * #SCALEBLOOM_ENOMEM or #SCALEBLOOM_ELIMIT.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                                        scalebloom_error *error);

/**
 * Makes a read-only filter of the keys that a table, or a sealed filter, holds now, in as few bits
 * as keep `epsilon` (0 means its own). A window's ages and a removable table's counts are dropped.
 *
 * A key takes up to 2.7 bits more than `log2(1 / epsilon)` if the table's rate was 256 times as
 * tight, and up to 4.8 more if it was the same. A concurrent table is copied first.
 *
 * The result unites and intersects with other sealed filters and with tables that neither remove
 * nor forget. To go on adding, merge it into an empty table whose epsilon is about twice its own.
 * Any change to it fails with #SCALEBLOOM_EREADONLY.
 * @return 0; #SCALEBLOOM_ERATE if the table's own rate is past `epsilon`; #SCALEBLOOM_ENOTSUP for a
 * chain or a fixed filter; #SCALEBLOOM_ELIMIT past max_bytes, or if chosen keys crowd one range of
 * digests; #SCALEBLOOM_EINVAL or #SCALEBLOOM_ENOMEM.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_seal(scalebloom **out, const scalebloom *table, double epsilon,
                                   scalebloom_error *error);

/**
 * ORs `from` into `into` stage by stage, as distillate's union does, and promises no rate. Growing
 * filters must have the same settings and stages of the same shapes; a stage's count becomes the
 * sum of the two, or what it was sized for if that is less. Fixed ones must have one shape.
 * @return 0, #SCALEBLOOM_EMISMATCH, #SCALEBLOOM_EINVAL, #SCALEBLOOM_EREADONLY, #SCALEBLOOM_ENOMEM
 * or #SCALEBLOOM_ELIMIT; #SCALEBLOOM_ENOTSUP for tables.
 * @threads exclusive for `into`, shared for `from`
 */
SCALEBLOOM_API int scalebloom_overlay(scalebloom *into, const scalebloom *from,
                                      scalebloom_error *error);

/**
 * @}
 * @defgroup scalebloom_files Store filters and read them back
 *
 * A filter that is read back from the native format goes on growing and uniting exactly as the one
 * that was written would have. Reading looks only at the handle options. A filter that was made
 * with a hasher needs one of the same name and width.
 *
 * Every reading call takes a file with a journal, and gives a synced state of it without waiting. A
 * mapping of such a file copies the pages that the journal changes, and a view copies all. No
 * writing call writes a journal.
 *
 * Every reading call can fail with:
 * - #SCALEBLOOM_ETRUNCATED, #SCALEBLOOM_ECHECKSUM, #SCALEBLOOM_EVERSION, #SCALEBLOOM_EFORMAT or
 *   #SCALEBLOOM_ECORRUPT, for bad input;
 * - #SCALEBLOOM_EMISMATCH, for the wrong hasher or none;
 * - #SCALEBLOOM_ELIMIT, past max_bytes or the limit on stages;
 * - #SCALEBLOOM_EINVAL, #SCALEBLOOM_ENOMEM or #SCALEBLOOM_ENOTSUP.
 *
 * Every writing call can fail with:
 * - #SCALEBLOOM_EMISMATCH, when the format's own program could not go on using the filter;
 * - #SCALEBLOOM_EINVAL, #SCALEBLOOM_ENOMEM or #SCALEBLOOM_ENOTSUP.
 *
 * Beside concurrent adds, the native format is written as the adds go on, and the others from a
 * copy of the filter.
 * @{
 */

/** A file format. */
enum scalebloom_format {
    /** Writes the native format, and reads any but bloom.j's, Guava's and Spark's, whose headers
     * leave room for doubt. */
    SCALEBLOOM_FORMAT_AUTO = 0,
    /** Holds every scheme and setting. The only one that can be viewed or mapped. */
    SCALEBLOOM_FORMAT_NATIVE = 1,
    /** Base64 in JSON: of DSTL where that holds the filter, and of native bytes otherwise. */
    SCALEBLOOM_FORMAT_JSON = 2,
    /** distillate's version 5, for its scheme. It keeps no count or epsilon for a fixed filter. */
    SCALEBLOOM_FORMAT_DSTL = 3,
    /** bloom.j's, for its scheme. It keeps only the shape and the bits, with no checksum. */
    SCALEBLOOM_FORMAT_BLOOMJ = 4,
    /** A filter's header and bits as they lie in a Parquet file. It keeps no more than bloom.j's.
     */
    SCALEBLOOM_FORMAT_PARQUET = 5,
    /** What Guava's `BloomFilter.writeTo` writes. It keeps no more than bloom.j's. */
    SCALEBLOOM_FORMAT_GUAVA = 6,
    /** What Spark's `BloomFilter.writeTo` writes, for both of its schemes. It also keeps a seed. */
    SCALEBLOOM_FORMAT_SPARK = 7,
    /** DCSO's, unpacked. Up to 64 MiB of data may follow the bits, and the filter keeps it. */
    SCALEBLOOM_FORMAT_DCSO = 8
};

/** Takes all `size` bytes. Returns 0, or an `errno` value that ends the writing. */
typedef int (*scalebloom_write_fn)(void *context, const void *data, size_t size);

/**
 * Puts up to `capacity` bytes in `buffer` and their number in `*got`, which is 0 only at the end
 * of the input. Returns 0, or an `errno` value that ends the reading.
 */
typedef int (*scalebloom_read_fn)(void *context, void *buffer, size_t capacity, size_t *got);

/**
 * Names a #scalebloom_format. They are numbered from 1 without gaps.
 * @return A static string, or NULL for any other number.
 * @threads any
 */
SCALEBLOOM_API const char *scalebloom_format_name(int format);

/**
 * Tells a file's format from its first bytes and its size, and checks no more. For the formats that
 * must be named, that is a guess.
 * @return A #scalebloom_format, #SCALEBLOOM_EFORMAT, #SCALEBLOOM_ETRUNCATED if it is empty,
 * #SCALEBLOOM_EINVAL or #SCALEBLOOM_EIO.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_file_format(const char *path, scalebloom_error *error);

/**
 * Writes a filter into the caller's buffer. `*size` is set to the bytes needed whether or not they
 * fit, and with a NULL buffer nothing else is done.
 * @return 0, a writing error, #SCALEBLOOM_ESPACE, or #SCALEBLOOM_ELIMIT if no `size_t` is enough.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_to_bytes(const scalebloom *filter, int format, void *buffer,
                                       size_t capacity, size_t *size, scalebloom_error *error);

/**
 * Reads a filter that takes up exactly these bytes.
 * @return 0 or a reading error.
 * @owns The caller frees `*out` with scalebloom_free(). The bytes are not kept.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_from_bytes(scalebloom **out, const void *bytes, size_t size,
                                         int format, const scalebloom_options *options,
                                         scalebloom_error *error);

/**
 * Writes a file so that, whatever happens, `path` holds the old contents or the new, whole. It
 * writes a temporary file in the same folder, syncs it, renames it and syncs the folder. If it is
 * killed, the next save in that folder removes the temporary file.
 *
 * The same people have access afterwards: it keeps the mode, the access list and the extended
 * attributes, and where it may not keep the owner or the group it names them in the access list.
 * It refuses a file that is not writable, and writes through symbolic links. Other hard links to
 * the file go on leading to the old contents. A device, a pipe, or an open file such as
 * `/dev/stdout` is written directly, and raises no SIGPIPE.
 * @return 0, a writing error or #SCALEBLOOM_EIO. The file is then the old one, unless the message
 * says that only the folder's sync failed.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_save(const scalebloom *filter, const char *path, int format,
                                   scalebloom_error *error);

/**
 * Reads a file. An error's message names the path.
 * @return 0, a reading error or #SCALEBLOOM_EIO.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads any
 */
SCALEBLOOM_API int scalebloom_load(scalebloom **out, const char *path, int format,
                                   const scalebloom_options *options, scalebloom_error *error);

/**
 * Writes a filter through a callback.
 * @return 0, a writing error, or #SCALEBLOOM_EIO with the callback's value as `system_errno`.
 * @threads shared
 */
SCALEBLOOM_API int scalebloom_write(const scalebloom *filter, int format,
                                    scalebloom_write_fn callback, void *context,
                                    scalebloom_error *error);

/**
 * Reads a filter through a callback. It asks for no byte past the filter's last, except that JSON
 * and DCSO's format are read to the end of the input. Memory is taken as bytes arrive, not as the
 * input claims.
 * @return 0, a reading error, or #SCALEBLOOM_EIO with the callback's value as `system_errno`.
 * @owns The caller frees `*out` with scalebloom_free().
 * @threads any
 */
SCALEBLOOM_API int scalebloom_read(scalebloom **out, int format, scalebloom_read_fn callback,
                                   void *context, const scalebloom_options *options,
                                   scalebloom_error *error);

/**
 * Makes a read-only filter of native bytes where they lie, at any alignment; 64 is the fastest. It
 * verifies every checksum unless #SCALEBLOOM_NO_VERIFY is set.
 * @return 0 or a reading error.
 * @owns The caller frees `*out` with scalebloom_free(), and keeps the bytes unchanged until then.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_view(scalebloom **out, const void *bytes, size_t size,
                                   const scalebloom_options *options, scalebloom_error *error);

/**
 * Makes a view of a native file, mapped into memory. With #SCALEBLOOM_NO_VERIFY it takes the same
 * time at any size, bar a page for each part of a table. A save or a sync of the file leaves the
 * view as it was, but as with any mapping, nothing else may cut the file short or write to it in
 * place.
 * @return 0, a reading error or #SCALEBLOOM_EIO.
 * @owns The caller frees `*out` with scalebloom_free(), which unmaps the file.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_map(scalebloom **out, const char *path,
                                  const scalebloom_options *options, scalebloom_error *error);

/**
 * @}
 * @defgroup scalebloom_syncing Keep a filter in a file, through crashes
 *
 * The file is a native filter and then a journal of its changes, so a sync writes only what has
 * changed. When the journal would pass half the filter's size plus 512 KiB, after a merge or a
 * clear, or if the file has another hard link, the sync replaces the file whole, as
 * scalebloom_save() does. A crash or a power cut leaves the state of a completed sync, or of the
 * one that was under way.
 *
 * One writer has a file at a time, and the command takes its turn too. The lock is on a hidden file
 * beside it, so the folder must be writable. Readers take no turn.
 *
 * Processes share a filter by taking short turns: begin, change, and commit or roll back. Of those
 * that add one key, at most one commits it as new. What is committed survives a crash and is seen
 * by every later refresh, and what is not leaves no trace. Each process has its own copy in memory.
 * Between turns it answers lookups and takes a time, and any other change fails with
 * #SCALEBLOOM_EREADONLY.
 *
 * Catching up replays what others have appended. It reads the whole file, beside the old copy, if
 * that was replaced or there are changes to drop. It fails as scalebloom_load() does, or with
 * #SCALEBLOOM_EMISMATCH if a filter of another kind or hash is there. Lookups may then be out of
 * date, or see dropped changes, until a later refresh or begin succeeds.
 * @{
 */

/**
 * Takes a file's turn and loads it, or where there is no file or an empty one, makes it as
 * scalebloom_create() would. With an `n` or an `epsilon` of 0 it must exist. One that exists
 * must pass scalebloom_match().
 *
 * Changes do no I/O. Until the next sync they are noted in up to 64 MiB beyond max_bytes, and never
 * in much more than the filter's own size.
 * @return 0; #SCALEBLOOM_EBUSY; #SCALEBLOOM_EMISMATCH for a setting that differs; an error of
 * scalebloom_load() or of scalebloom_create(); or #SCALEBLOOM_EIO, also for a file that could not
 * be replaced, such as one that is mounted by itself.
 * @owns The caller frees `*out` with scalebloom_free(), which ends the turn.
 * @threads any
 */
SCALEBLOOM_API int scalebloom_open(scalebloom **out, const char *path, uint64_t n, double epsilon,
                                   const scalebloom_options *options, scalebloom_error *error);

/**
 * Makes every change that came before the call survive a crash or a power cut, even if someone has
 * replaced the file or written over it. Lookups go on
 * meanwhile. So do changes, except while the new bytes are being handed to the system.
 * @return 0, #SCALEBLOOM_EINVAL, #SCALEBLOOM_ENOMEM, #SCALEBLOOM_ENOTSUP unless the filter is of
 * scalebloom_open(), #SCALEBLOOM_EREADONLY unless this process has the turn, or #SCALEBLOOM_EIO.
 * The file is then at its last synced state, unless the message says that only the folder's sync
 * failed. The filter keeps its changes, so a later sync can succeed.
 * @threads adding
 */
SCALEBLOOM_API int scalebloom_sync(scalebloom *filter, scalebloom_error *error);

/**
 * Syncs, and ends the turn. With no changes it does not wait for the disk.
 * @return As scalebloom_sync(). After a failure it still has the turn and its changes.
 * @threads exclusive, except that lookups may go on
 */
SCALEBLOOM_API int scalebloom_commit(scalebloom *filter, scalebloom_error *error);

/**
 * Ends any turn, drops the changes since the last sync, and catches up.
 * @return 0, #SCALEBLOOM_EINVAL, #SCALEBLOOM_ENOTSUP, or an error of catching up.
 * @threads exclusive
 */
SCALEBLOOM_API int scalebloom_rollback(scalebloom *filter, scalebloom_error *error);

/**
 * Takes the turn again, after those that wait for it already, and catches up. A forked child first
 * drops what its parent had not synced. If it was forked during a turn, then until this call, a
 * refresh or a free, it keeps that turn alive should its parent be killed.
 * @return As scalebloom_rollback(), #SCALEBLOOM_EBUSY, or #SCALEBLOOM_EINVAL if it has the turn.
 * Any other failure leaves it between turns.
 * @threads exclusive
 */
SCALEBLOOM_API int scalebloom_begin(scalebloom *filter, scalebloom_error *error);

/**
 * Catches up between turns, and never waits for a writer. In a turn it does nothing.
 * @return As scalebloom_rollback().
 * @threads exclusive
 */
SCALEBLOOM_API int scalebloom_refresh(scalebloom *filter, scalebloom_error *error);

/** A writer's turn at a file. */
typedef struct scalebloom_file_lock scalebloom_file_lock;

/**
 * Takes the turn that scalebloom_open() takes, and reads nothing. It is for a caller that loads and
 * saves the file itself, in any format. Of the options it uses the allocator and
 * the two flags about waiting.
 * @return 0, #SCALEBLOOM_EBUSY, #SCALEBLOOM_EINVAL, #SCALEBLOOM_ENOMEM, or #SCALEBLOOM_EIO, also
 * for a file that could not be replaced.
 * @owns The caller ends the turn with scalebloom_unlock_file().
 * @threads any
 */
SCALEBLOOM_API int scalebloom_lock_file(scalebloom_file_lock **out, const char *path,
                                        const scalebloom_options *options, scalebloom_error *error);

/**
 * Ends a turn, and frees it. NULL is allowed. It cannot fail.
 * @threads any
 */
SCALEBLOOM_API void scalebloom_unlock_file(scalebloom_file_lock *lock);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
