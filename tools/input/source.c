#include "input/source.h"

#include "common/paths.h"
#include "input/sniff.h"
#include "input/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

const char *source_name(const char *path)
{
    return is_standard(path) ? "(standard input)" : path;
}

struct source source_of(const char *path)
{
    return (struct source){.path = path, .descriptor = -1};
}

/* A named pipe's writer and the holder of a lease may take for ever, so neither is waited for
 * here. */
static bool try_open(struct source *source, int wait, struct fault *fault)
{
    source->descriptor = is_standard(source->path)
                             ? STDIN_FILENO
                             : open(source->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (source->descriptor < 0 && errno == EWOULDBLOCK) {
        poll(NULL, 0, wait);
        return true;
    }
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return FAIL(fault, "%s", strerror(errno));
    source->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return true;
}

/* A job in the background must go on to read its terminal, which is what stops it. */
static bool is_ready(int descriptor, int wait)
{
    if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, wait) > 0)
        return true;
    pid_t foreground = tcgetpgrp(descriptor);
    return foreground > 0 && foreground != getpgrp();
}

static bool read_raw(struct source *source, struct buffer *into, int wait, struct fault *fault)
{
    if (source->is_drained || (!source->size && !is_ready(source->descriptor, wait)))
        return true;
    ssize_t got = read(source->descriptor, buffer_room(into, chunk_size), chunk_size);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN || FAIL(fault, "%s", strerror(errno));
    into->size += (size_t)got;
    source->offset += (uint64_t)got;
    source->is_drained = got == 0;
    return true;
}

static bool take_step(struct source *source, struct buffer *text, struct fault *fault)
{
    const struct codec *codec = source->codec;
    if (!source->stream && !(source->stream = codec->start()))
        return FAIL(fault, "out of memory");
    struct flow flow = {(unsigned char *)source->raw.bytes + source->used,
                        (unsigned char *)buffer_room(text, chunk_size),
                        source->raw.size - source->used, chunk_size};
    enum step step = codec->step(source->stream, &flow);
    if (step == STEP_DAMAGED)
        return FAIL(fault, "its %s stream is damaged", codec->name);
    if (step == STEP_NEEDS_DICTIONARY)
        return FAIL(fault,
                    "its %s stream needs a dictionary; pipe it through 'zstd -dc -D DICTIONARY'",
                    codec->name);
    if (step == STEP_NEEDS_MEMORY)
        return FAIL(fault,
                    "its %s stream needs more memory than there is, or than the limit of %d MiB",
                    codec->name, 1 << (UNPACK_WINDOW_BITS - 20));
    source->used = source->raw.size - flow.in_size;
    text->size += chunk_size - flow.out_size;
    source->is_backed_up = step == STEP_GOES_ON && flow.out_size == 0;
    if (step == STEP_ENDS_STREAM) {
        codec->finish(source->stream);
        source->stream = NULL;
    }
    return true;
}

static bool unpack(struct source *source, struct buffer *text, int wait, struct fault *fault)
{
    struct buffer *raw = &source->raw;
    if (source->used == raw->size && !source->is_backed_up) {
        source->used = raw->size = 0;
        if (!read_raw(source, raw, wait, fault))
            return false;
    }
    /* Streams may be joined, and padded with zeros. */
    while (!source->stream && source->used < raw->size && !raw->bytes[source->used])
        source->used++;
    if (source->used < raw->size || source->is_backed_up)
        return take_step(source, text, fault);
    if (source->is_drained && source->stream)
        return FAIL(fault, "its %s stream is cut short", source->codec->name);
    source->has_ended = source->is_drained;
    return true;
}

static bool sniff(struct source *source, struct buffer *text, int wait, struct fault *fault)
{
    if (!read_raw(source, &source->raw, wait, fault))
        return false;
    bool is_too_short = true;
    if (source->raw.size)
        source->codec = sniff_codec(source->raw.bytes, source->raw.size, &is_too_short);
    source->is_sniffed = source->codec || !is_too_short || source->is_drained;
    if (source->codec && !source->codec->start)
        return FAIL(fault, "it is compressed with %s, which is not in this build (--without-%s)",
                    source->codec->name, source->codec->library);
    if (source->is_sniffed && !source->codec && source->raw.size)
        buffer_append(text, source->raw.bytes, source->raw.size);
    return true;
}

bool source_read(struct source *source, struct buffer *text, int wait, struct fault *fault)
{
    if (source->descriptor < 0 && !try_open(source, wait, fault))
        return false;
    if (source->descriptor < 0)
        return true;
    if (!source->is_sniffed)
        return sniff(source, text, wait, fault);
    if (source->codec)
        return unpack(source, text, wait, fault);
    bool is_read = read_raw(source, text, wait, fault);
    source->has_ended = source->is_drained;
    return is_read;
}

void source_close(struct source *source)
{
    if (source->stream)
        source->codec->finish(source->stream);
    if (source->descriptor > STDIN_FILENO)
        close(source->descriptor);
    free(source->raw.bytes);
    *source = source_of(NULL);
}
