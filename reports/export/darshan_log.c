#include "reports/export/darshan_log.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "common/base/memory.h"

enum {
    MAGIC = 6567223,
    COMPRESSION_LEVEL = 3,
};

_Static_assert(sizeof(struct darshan_header) == 1328, "the header of format 3.41");

static const uint32_t module_versions[DARSHAN_MODULES] = {[DARSHAN_POSIX] = 4,
                                                          [DARSHAN_MPI_IO] = 3,
                                                          [DARSHAN_DXT_POSIX] = 1,
                                                          [DARSHAN_DXT_MPI_IO] = 2,
                                                          [DARSHAN_HEAT_MAP] = 1};

/* A region may be any number of zlib streams: Darshan itself writes one for each rank. */
static void compress_piece(struct buffer *piece)
{
    struct libdeflate_compressor *compressor =
        must_have(libdeflate_alloc_compressor(COMPRESSION_LEVEL));
    struct buffer packed = {0};
    size_t room = libdeflate_zlib_compress_bound(compressor, piece->size);
    packed.size = libdeflate_zlib_compress(compressor, piece->data, piece->size,
                                           buffer_room(&packed, room), room);
    libdeflate_free_compressor(compressor);
    buffer_release(piece);
    *piece = packed;
}

static void put_header(struct darshan_log *log)
{
    log->out->encode = NULL;
    put_bytes(&log->out->text, &log->header, sizeof log->header);
    outflow_flush(log->out);
}

static void seek(struct darshan_log *log, int64_t offset, int whence)
{
    if (fseeko(log->out->file, offset, whence) < 0 && !log->out->failure)
        log->out->failure = errno;
}

void darshan_log_start(struct darshan_log *log)
{
    seek(log, 0, SEEK_CUR);
    log->header_at = ftello(log->out->file);
    put_header(log);
    log->out->encode = compress_piece;
}

static struct darshan_region end_region(struct darshan_log *log)
{
    outflow_flush(log->out);
    uint64_t start = log->region_at;
    log->region_at = ftello(log->out->file) - log->header_at;
    return (struct darshan_region){start, log->region_at - start};
}

void darshan_log_end_job(struct darshan_log *log)
{
    end_region(log);
}

void darshan_log_end_names(struct darshan_log *log)
{
    log->header.names = end_region(log);
}

void darshan_log_end_module(struct darshan_log *log, enum darshan_module module)
{
    struct darshan_region region = end_region(log);
    if (!region.size)
        return;
    log->header.modules[module] = region;
    log->header.module_versions[module] = module_versions[module];
}

void darshan_log_finish(struct darshan_log *log, bool is_partial)
{
    memcpy(log->header.version, DARSHAN_LOG_VERSION, sizeof DARSHAN_LOG_VERSION);
    log->header.magic = MAGIC;
    for (int module = 0; is_partial && module < DARSHAN_MODULES; module++)
        log->header.partial_modules |= (uint64_t)(log->header.modules[module].size > 0) << module;
    seek(log, log->header_at, SEEK_SET);
    put_header(log);
    seek(log, 0, SEEK_END);
}
