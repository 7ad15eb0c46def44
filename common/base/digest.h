/* Nettle 4 dropped the length from its digest functions, and always writes the whole digest. */
#pragma once

#include <nettle/sha2.h>
#include <nettle/version.h>

struct digest {
    uint8_t bytes[SHA256_DIGEST_SIZE];
};

/* `finish` is sha256_digest or hmac_sha256_digest. */
#if NETTLE_VERSION_MAJOR >= 4
#define TAKE_DIGEST(finish, context, digest) finish(context, (digest)->bytes)
#else
#define TAKE_DIGEST(finish, context, digest) finish(context, SHA256_DIGEST_SIZE, (digest)->bytes)
#endif
