/* unpack_frames FILE...: every byte of each frame, with its records decompressed but not decoded.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "common/base/whole_file.h"
#include "common/format/frame.h"

int main(int argc, char **argv)
{
    static char records[FRAME_RECORDS_MAX];
    for (int i = 1; i < argc; i++) {
        size_t size;
        char *file = read_whole_file(argv[i], &size);
        if (!file)
            err(1, "%s", argv[i]);
        struct frame_header header;
        for (size_t at = 0; at < size; at += header.size) {
            if (frame_check(file + at, size - at, &header) != FRAME_INTACT ||
                ZSTD_decompress(records, sizeof records, file + at + FRAME_HEADER_SIZE,
                                header.size - FRAME_HEADER_SIZE) != header.records_size)
                errx(1, "%s has no frame at byte %zu", argv[i], at);
            fwrite(file + at, 1, FRAME_HEADER_SIZE, stdout);
            fwrite(records, 1, header.records_size, stdout);
        }
        free(file);
    }
    return 0;
}
