#include "input/unpack.h"

#include <stdlib.h>

static inline void leave(struct flow *flow, size_t in_size, size_t out_size)
{
    *flow = (struct flow){flow->in + (flow->in_size - in_size),
                          flow->out + (flow->out_size - out_size), in_size, out_size};
}

#ifdef WITH_ZLIB
#include <zlib.h>

static void *gzip_start(void)
{
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && inflateInit2(stream, MAX_WBITS + 16) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum step gzip_step(void *state, struct flow *flow)
{
    z_stream *stream = state;
    stream->next_in = flow->in, stream->avail_in = (uInt)flow->in_size;
    stream->next_out = flow->out, stream->avail_out = (uInt)flow->out_size;
    int status = inflate(stream, Z_NO_FLUSH);
    leave(flow, stream->avail_in, stream->avail_out);
    return status == Z_OK || status == Z_BUF_ERROR ? STEP_GOES_ON
           : status == Z_STREAM_END                ? STEP_ENDS_STREAM
           : status == Z_MEM_ERROR                 ? STEP_NEEDS_MEMORY
                                                   : STEP_DAMAGED;
}

static void gzip_finish(void *state)
{
    inflateEnd(state);
    free(state);
}

const struct codec codec_gzip = {"gzip", "zlib", gzip_start, gzip_step, gzip_finish};
#else
const struct codec codec_gzip = {.name = "gzip", .library = "zlib"};
#endif

#ifdef WITH_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static void *zstd_start(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, UNPACK_WINDOW_BITS);
    return context;
}

static enum step zstd_step(void *state, struct flow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    size_t status = ZSTD_decompressStream(state, &out, &in);
    leave(flow, in.size - in.pos, out.size - out.pos);
    ZSTD_ErrorCode code = ZSTD_getErrorCode(status);
    if (code == ZSTD_error_memory_allocation || code == ZSTD_error_frameParameter_windowTooLarge)
        return STEP_NEEDS_MEMORY;
    if (code == ZSTD_error_dictionary_wrong)
        return STEP_NEEDS_DICTIONARY;
    return code ? STEP_DAMAGED : status ? STEP_GOES_ON : STEP_ENDS_STREAM;
}

static void zstd_finish(void *state)
{
    ZSTD_freeDCtx(state);
}

const struct codec codec_zstd = {"zstd", "zstd", zstd_start, zstd_step, zstd_finish};
#else
const struct codec codec_zstd = {.name = "zstd", .library = "zstd"};
#endif

#ifdef WITH_LZMA
#include <lzma.h>

static void *xz_start(void)
{
    /* The decoder needs a little beside the window. */
    const uint64_t most = (UINT64_C(1) << UNPACK_WINDOW_BITS) + (1 << 20);
    lzma_stream *stream = calloc(1, sizeof *stream);
    if (stream && lzma_stream_decoder(stream, most, 0) == LZMA_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum step xz_step(void *state, struct flow *flow)
{
    lzma_stream *stream = state;
    stream->next_in = flow->in, stream->avail_in = flow->in_size;
    stream->next_out = flow->out, stream->avail_out = flow->out_size;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    leave(flow, stream->avail_in, stream->avail_out);
    return status == LZMA_OK || status == LZMA_BUF_ERROR               ? STEP_GOES_ON
           : status == LZMA_STREAM_END                                 ? STEP_ENDS_STREAM
           : status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR ? STEP_NEEDS_MEMORY
                                                                       : STEP_DAMAGED;
}

static void xz_finish(void *state)
{
    lzma_end(state);
    free(state);
}

const struct codec codec_xz = {"xz", "lzma", xz_start, xz_step, xz_finish};
#else
const struct codec codec_xz = {.name = "xz", .library = "lzma"};
#endif

#ifdef WITH_BZ2
#include <bzlib.h>

static void *bzip2_start(void)
{
    bz_stream *stream = calloc(1, sizeof *stream);
    if (stream && BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum step bzip2_step(void *state, struct flow *flow)
{
    bz_stream *stream = state;
    stream->next_in = (char *)flow->in, stream->avail_in = (unsigned)flow->in_size;
    stream->next_out = (char *)flow->out, stream->avail_out = (unsigned)flow->out_size;
    int status = BZ2_bzDecompress(stream);
    leave(flow, stream->avail_in, stream->avail_out);
    return status == BZ_OK           ? STEP_GOES_ON
           : status == BZ_STREAM_END ? STEP_ENDS_STREAM
           : status == BZ_MEM_ERROR  ? STEP_NEEDS_MEMORY
                                     : STEP_DAMAGED;
}

static void bzip2_finish(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

const struct codec codec_bzip2 = {"bzip2", "bz2", bzip2_start, bzip2_step, bzip2_finish};
#else
const struct codec codec_bzip2 = {.name = "bzip2", .library = "bz2"};
#endif
