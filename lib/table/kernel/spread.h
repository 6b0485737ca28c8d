/* How the table's kernels move the buckets apart when a part widens; a template that follows
 * deal.h. */

/* Moves one bucket in whole vectors, from its new end. The last may reach back before it, over
 * bytes that an earlier bucket is still to be written to. */
BODY void move_bucket(unsigned char *end, const unsigned char *old_end, heads16 keep,
                      size_t vectors)
{
    store16(end - VECTOR_BYTES, both(load16(old_end - VECTOR_BYTES), keep));
    for (size_t i = 2; i <= vectors; i++)
        store16(end - i * VECTOR_BYTES, load16(old_end - i * VECTOR_BYTES));
}

/* Moves the buckets from `count` down to `near`. `vectors` is mostly a constant. */
BODY void move_far(unsigned char *to, const unsigned char *from, size_t count, size_t near,
                   size_t old_size, size_t new_size, size_t vectors)
{
    const heads16 keep = leading_ones(VECTOR_BYTES - (new_size - old_size));
    to += count * new_size;
    from += (count - 1) * old_size + new_size;
#pragma GCC unroll 4
    for (; count > near; count--, to -= new_size, from -= old_size)
        move_bucket(to, from, keep, vectors);
}

/* It goes from the last bucket to the first, so none is overwritten before it moves. */
static KERNEL_TARGET void spread(unsigned char *to, const unsigned char *from, size_t count,
                                 size_t old_size, size_t new_size)
{
    /* The first buckets move too little for whole vectors, which would overlap. */
    const size_t added = new_size - old_size, far = (size_t)2 * VECTOR_BYTES;
    const size_t gap = (size_t)(to - from), vectors = (new_size - 1) / VECTOR_BYTES + 1;
    size_t near = gap >= far ? 0 : added ? (far - gap) / added + 1 : count;
    near = near > VECTOR_BYTES ? near : VECTOR_BYTES;
    if (count > near && added <= VECTOR_BYTES) {
        if (vectors == 1)
            move_far(to, from, count, near, old_size, new_size, 1);
        else if (vectors == 2)
            move_far(to, from, count, near, old_size, new_size, 2);
        else if (vectors == 3)
            move_far(to, from, count, near, old_size, new_size, 3);
        else
            move_far(to, from, count, near, old_size, new_size, vectors);
        count = near;
    }
    while (count--) {
        memmove(to + count * new_size, from + count * old_size, old_size);
        memset(to + count * new_size + old_size, 0, added);
    }
}
