#include "base/alloc.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* From here up the default allocator maps fresh pages, which are zero without a pass. */
    MAP_FROM = 128 << 10,
    /* A smaller block is not worth the 64 bytes that would align it to a cache line. */
    ALIGNED_FROM = 512,
    WORD = 8,
    HUGE_PAGE = 2 << 20,
    /* A multiple of every page size. */
    MAP_UNIT = 64 << 10,
    /* No part of a table is larger, and nothing else is enlarged. */
    LARGEST_ENLARGED = 16 << 20,
    /* Linux's MADV_POPULATE_WRITE and MADV_COLLAPSE, which older headers lack. Older kernels refuse
     * them, which costs only time. */
    POPULATE_FOR_WRITING = 23,
    COLLAPSE = 25
};

/* A block gets address space up to a power of two, in which it can be enlarged where it lies. */
static size_t mapping_size(size_t size)
{
    size_t span = MAP_FROM;
    while (span < size && span < LARGEST_ENLARGED)
        span *= 2;
    return span < size ? (size_t)sbf_round_up(size, MAP_UNIT) : span;
}

/* Lookups land all over a filter, so a large block starts on a huge page to spare the TLB. */
static char *map_pages(size_t size)
{
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *start =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (!slack)
        return start;
    size_t lead = -(uintptr_t)start % HUGE_PAGE;
    if (lead)
        munmap(start, lead);
    munmap(start + lead + size, slack - lead);
    madvise(start + lead, size, MADV_NOHUGEPAGE);
    return start + lead;
}

/* Readies a mapping whose block grows from `old_size` to `size`. Only huge pages that the block
 * fills are asked for, so that no more is resident than it has. The small pages after them are
 * asked for in one call: left to be touched, each costs one fault to be read and another to be
 * written. */
static void *supply_pages(char *mapping, size_t old_size, size_t size)
{
    size_t was_huge = old_size / HUGE_PAGE * HUGE_PAGE, huge = size / HUGE_PAGE * HUGE_PAGE;
    if (mapping && huge > was_huge)
        madvise(mapping + was_huge, huge - was_huge, MADV_HUGEPAGE);
    if (mapping && huge > was_huge && old_size > was_huge)
        madvise(mapping + was_huge, HUGE_PAGE, COLLAPSE);
    size_t small = huge > was_huge ? huge : old_size / MAP_UNIT * MAP_UNIT;
    if (mapping && small < size)
        madvise(mapping + small, size - small, POPULATE_FOR_WRITING);
    return mapping;
}

static bool is_mapped(const scalebloom_allocator *allocator, size_t size)
{
    return !allocator->allocate && !allocator->plain_malloc && size >= MAP_FROM;
}

/* Moves on to an address that is `rest` past a multiple of `unit`. The byte before it says how far
 * back the host's own block starts. */
static void *align_plain(unsigned char *start, size_t unit, size_t rest)
{
    if (!start)
        return NULL;
    size_t lead = unit - ((uintptr_t)start - rest) % unit;
    start[lead - 1] = (unsigned char)lead;
    return start + lead;
}

/* A small block is the host's own if that starts on an even word, and else starts on an odd one. */
static bool is_hosts_own(const void *block, size_t size)
{
    return size < ALIGNED_FROM && (uintptr_t)block % (2 * WORD) == 0;
}

static void *allocate_plain(const scalebloom_allocator *allocator, size_t size)
{
    if (sbf_round_up(size, SBF_LINE) >= ALIGNED_FROM)
        return align_plain(allocator->plain_malloc(size + SBF_LINE), SBF_LINE, 0);
    void *block = allocator->plain_malloc(size);
    if (is_hosts_own(block, size))
        return block;
    allocator->plain_free(block);
    return align_plain(allocator->plain_malloc(size + 2 * WORD), 2 * WORD, WORD);
}

static void *allocate(const scalebloom_allocator *allocator, size_t size, bool zeroed)
{
    const size_t lines = (size_t)sbf_round_up(size, SBF_LINE);
    if (is_mapped(allocator, lines))
        return supply_pages(map_pages(mapping_size(lines)), 0, lines);
    if (zeroed && allocator->plain_calloc && lines >= ALIGNED_FROM)
        return align_plain(allocator->plain_calloc(1, size + SBF_LINE), SBF_LINE, 0);
    void *block = allocator->allocate ? allocator->allocate(allocator->context, lines, SBF_LINE)
                  : allocator->plain_malloc ? allocate_plain(allocator, size)
                                            : aligned_alloc(SBF_LINE, lines);
    return block && zeroed ? memset(block, 0, size) : block;
}

int sbf_allocate(const scalebloom_allocator *allocator, uint64_t size, bool zeroed, void **block,
                 scalebloom_error *error)
{
    *block = size <= PTRDIFF_MAX ? allocate(allocator, size ? (size_t)size : 1, zeroed) : NULL;
    if (!*block)
        return SBF_FAIL(error, SCALEBLOOM_ENOMEM, "out of memory for %" PRIu64 " bytes", size);
    return 0;
}

int sbf_duplicate(const scalebloom_allocator *allocator, const void *bytes, size_t size,
                  size_t capacity, unsigned char **copy, scalebloom_error *error)
{
    void *block = NULL;
    int status = capacity ? sbf_allocate(allocator, capacity, false, &block, error) : 0;
    *copy = block && size ? memcpy(block, bytes, size) : block;
    return status;
}

int sbf_enlarge(const scalebloom_allocator *allocator, unsigned char **block, size_t old_size,
                size_t size, scalebloom_error *error)
{
    if (is_mapped(allocator, old_size) && mapping_size(old_size) == mapping_size(size)) {
        supply_pages((char *)*block, old_size, size);
        return 0;
    }
    unsigned char *larger = NULL;
    int status = sbf_duplicate(allocator, *block, old_size, size, &larger, error);
    if (status)
        return status;
    sbf_release(allocator, *block, old_size);
    *block = larger;
    return 0;
}

void sbf_release(const scalebloom_allocator *allocator, void *block, size_t size)
{
    if (!block)
        return;
    size = (size_t)sbf_round_up(size, SBF_LINE);
    if (allocator->release)
        allocator->release(allocator->context, block, size);
    else if (allocator->plain_free)
        allocator->plain_free((unsigned char *)block -
                              (is_hosts_own(block, size) ? 0 : ((unsigned char *)block)[-1]));
    else if (is_mapped(allocator, size))
        munmap(block, mapping_size(size));
    else
        free(block);
}
