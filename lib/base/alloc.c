/* For mremap. */
#define _GNU_SOURCE 1

#include "base/alloc.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* From here up the default allocator maps fresh pages, which are zero without a pass. */
    MAP_FROM = 128 << 10,
    HUGE_PAGE = 2 << 20,
    /* A multiple of every page size, to which mappings are trimmed. */
    MAP_UNIT = 64 << 10,
    /* Linux's MADV_POPULATE_WRITE, which older headers lack. */
    POPULATE_FOR_WRITING = 23
};

static size_t mapping_size(size_t size)
{
    return (size_t)sbf_round_up(size, MAP_UNIT);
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
    madvise(start + lead, size, MADV_HUGEPAGE);
    return start + lead;
}

/* Asks in one call for the small pages, from `first` on, at a mapping's end. Left to be touched,
 * each costs a fault to be read and another to be written. Old kernels refuse, at only that cost.
 */
static void *with_small_pages(char *mapping, size_t first, size_t size)
{
    size_t start = size / HUGE_PAGE * HUGE_PAGE > first ? size / HUGE_PAGE * HUGE_PAGE : first;
    if (mapping && start < size)
        madvise(mapping + start, size - start, POPULATE_FOR_WRITING);
    return mapping;
}

static bool is_mapped(const scalebloom_allocator *allocator, size_t size)
{
    return !allocator->allocate && !allocator->plain_malloc && size >= MAP_FROM;
}

/* The byte before the aligned block says how far back the host's own block starts. */
static void *align_plain(unsigned char *start)
{
    if (!start)
        return NULL;
    size_t lead = SBF_LINE - (uintptr_t)start % SBF_LINE;
    start[lead - 1] = (unsigned char)lead;
    return start + lead;
}

static void *allocate(const scalebloom_allocator *allocator, size_t size, bool zeroed)
{
    if (is_mapped(allocator, size))
        return with_small_pages(map_pages(mapping_size(size)), 0, mapping_size(size));
    void *block = allocator->allocate ? allocator->allocate(allocator->context, size, SBF_LINE)
                  : allocator->plain_malloc ? align_plain(allocator->plain_malloc(size + SBF_LINE))
                                            : aligned_alloc(SBF_LINE, size);
    return block && zeroed ? memset(block, 0, size) : block;
}

int sbf_allocate(const scalebloom_allocator *allocator, uint64_t size, bool zeroed, void **block,
                 scalebloom_error *error)
{
    *block = size <= PTRDIFF_MAX ? allocate(allocator, (size_t)sbf_round_up(size, SBF_LINE), zeroed)
                                 : NULL;
    if (!*block)
        return SBF_FAIL(error, SCALEBLOOM_ENOMEM, "out of memory for %" PRIu64 " bytes", size);
    return 0;
}

/* Moves a mapping's pages to the start of a larger one, which saves copying them and, far more,
 * having the system supply as many again. */
static void *remap_pages(void *block, size_t old_size, size_t size)
{
    char *target = map_pages(size);
    if (!target || mremap(block, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target) != target)
        return NULL;
    return with_small_pages(target, old_size, size);
}

int sbf_enlarge(const scalebloom_allocator *allocator, void **block, size_t old_size, size_t size,
                scalebloom_error *error)
{
    /* A block that comes to span another huge page is copied, since only fresh memory gets one. */
    bool remaps = is_mapped(allocator, old_size) &&
                  mapping_size(old_size) / HUGE_PAGE == mapping_size(size) / HUGE_PAGE;
    void *larger = remaps ? remap_pages(*block, mapping_size(old_size), mapping_size(size)) : NULL;
    if (!larger) {
        int status = sbf_allocate(allocator, size, false, &larger, error);
        if (status)
            return status;
        memcpy(larger, *block, old_size);
        sbf_release(allocator, *block, old_size);
    }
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
        allocator->plain_free((unsigned char *)block - ((unsigned char *)block)[-1]);
    else if (is_mapped(allocator, size))
        munmap(block, mapping_size(size));
    else
        free(block);
}
