#include "commands/pending.h"

#include "common/buffer.h"

static void make_room(struct pending *pending)
{
    pending->capacity = 2 * pending->capacity + 256;
    pending->digests = resize_array(pending->digests, pending->capacity, sizeof *pending->digests);
    pending->ends = resize_array(pending->ends, pending->capacity, sizeof *pending->ends);
    pending->links = resize_array(pending->links, pending->capacity, sizeof *pending->links);
}

void pending_push_timed(struct pending *pending, scalebloom_digest digest, uint64_t end,
                        uint64_t time)
{
    if (pending->count == pending->capacity)
        make_room(pending);
    pending->digests[pending->count] = digest;
    pending->ends[pending->count] = end;
    pending->links[pending->count++] = time;
}

bool pending_push(struct pending *pending, scalebloom_digest digest, uint64_t end)
{
    /* Some schemes' digests have nothing in their lowest bits. */
    uint64_t *newest = &pending->newest[(digest.low ^ digest.low >> 32) % PENDING_CHAINS];
    for (uint64_t serial = *newest; serial > pending->left;) {
        size_t index = (size_t)(serial - pending->left - 1);
        if (pending->digests[index].low == digest.low &&
            pending->digests[index].high == digest.high)
            return false;
        serial = pending->links[index];
    }
    pending_push_timed(pending, digest, end, *newest);
    *newest = pending->left + pending->count;
    return true;
}

size_t pending_count_within(const struct pending *pending, uint64_t delivered)
{
    size_t count = pending->count;
    while (count && pending->ends[count - 1] > delivered)
        count--;
    return count;
}

void pending_drop(struct pending *pending, size_t count)
{
    if (!count)
        return;
    pending->left += count;
    size_t rest = pending->count -= count;
    memmove(pending->digests, pending->digests + count, rest * sizeof *pending->digests);
    memmove(pending->ends, pending->ends + count, rest * sizeof *pending->ends);
    memmove(pending->links, pending->links + count, rest * sizeof *pending->links);
}
