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
};

static size_t mapping_size(size_t size)
{
    return (size_t)sbf_round_up(size, MAP_UNIT);
}

/* Lookups land all over a stage, so a large one starts on a huge page to spare the TLB. */
static void *map_pages(size_t size)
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
#ifdef MADV_HUGEPAGE
    madvise(start + lead, size, MADV_HUGEPAGE);
#endif
    return start + lead;
}

static void *allocate(const scalebloom_allocator *allocator, size_t size, bool zeroed)
{
    if (!allocator->allocate && size >= MAP_FROM)
        return map_pages(mapping_size(size));
    void *block = allocator->allocate ? allocator->allocate(allocator->context, size, SBF_LINE)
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

void sbf_release(const scalebloom_allocator *allocator, void *block, size_t size)
{
    if (!block)
        return;
    size = (size_t)sbf_round_up(size, SBF_LINE);
    if (allocator->release)
        allocator->release(allocator->context, block, size);
    else if (size >= MAP_FROM)
        munmap(block, mapping_size(size));
    else
        free(block);
}
