/* What we rely on in libzstd and Nettle. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

#include <cmocka.h>

#include "common/base/digest.h"
#include "common/format/frame_decoder.h"
#include "common/format/frame_encoder.h"

/* These take the place of libzstd's, which has run out of memory. */
ZSTD_CCtx *ZSTD_createCCtx(void)
{
    return NULL;
}

ZSTD_DCtx *ZSTD_createDCtx(void)
{
    return NULL;
}

static void encode(void)
{
    frame_encoder_create(&(struct stream_identity){.host = "n1"}, NULL, NULL);
}

static void decode(void)
{
    static const char frame[FRAME_HEADER_SIZE + 1];
    frame_decoder_load(frame_decoder_create(), frame, &(struct frame_header){.size = sizeof frame});
}

static void assert_out_of_memory(void (*work)(void))
{
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        work();
        _exit(0);
    }
    close(ends[1]);
    char said[64] = "";
    assert_true(read(ends[0], said, sizeof said - 1) > 0);
    close(ends[0]);
    assert_string_equal(said, "lanltrace: out of memory\n");
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WTERMSIG(status), SIGABRT);
}

static void a_codec_without_memory_says_so(void **state)
{
    (void)state;
    assert_out_of_memory(encode);
    assert_out_of_memory(decode);
}

/* The example of FIPS 180-2. */
static void a_digest_is_whole_under_any_nettle(void **state)
{
    (void)state;
    struct sha256_ctx hash;
    struct digest digest;
    sha256_init(&hash);
    sha256_update(&hash, 3, (const uint8_t *)"abc");
    TAKE_DIGEST(sha256_digest, &hash, &digest);
    assert_memory_equal(digest.bytes,
                        "\xba\x78\x16\xbf\x8f\x01\xcf\xea\x41\x41\x40\xde\x5d\xae\x22\x23"
                        "\xb0\x03\x61\xa3\x96\x17\x7a\x9c\xb4\x10\xff\x61\xf2\x00\x15\xad",
                        sizeof digest.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_codec_without_memory_says_so),
        cmocka_unit_test(a_digest_is_whole_under_any_nettle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
