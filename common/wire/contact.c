#include "common/wire/contact.h"

#include <fcntl.h>
#include <jansson.h>
#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/digest.h"
#include "common/base/memory.h"
#include "common/format/json_file.h"
#include "common/format/run_directory.h"

static char *contact_path(const char *run_directory)
{
    return format_string("%s/contact", run_directory);
}

static json_t *encode(const struct contact *contact)
{
    json_t *addresses = json_array();
    for (size_t i = 0; i < contact->address_count; i++)
        json_array_append_new(addresses, json_string(contact->addresses[i]));
    /* A host name that is not UTF-8 is left out; it only says whether loopback is worth trying. */
    return json_pack("{ss so* si ss si so}", "job", contact->job_id, "host",
                     json_string(contact->host), "pid", getpid(), "secret", contact->secret, "port",
                     contact->port, "addresses", addresses);
}

int contact_publish(struct contact *contact, const char *run_directory, struct error *error)
{
    uint8_t secret[SECRET_SIZE / 2];
    if (getentropy(secret, sizeof secret) < 0)
        return error_set_errno(error, "cannot make a secret");
    base16_encode_update(contact->secret, sizeof secret, secret);
    contact->secret[SECRET_SIZE - 1] = '\0';

    char *path = contact_path(run_directory);
    int result = json_file_write(path, encode(contact), "the job id is not text", error);
    free(path);
    return result;
}

static bool copy_field(char *field, size_t size, const char *value)
{
    return value && (size_t)snprintf(field, size, "%s", value) < size;
}

static bool decode(struct contact *contact, json_t *root)
{
    const char *job_id, *secret, *host = "";
    json_t *addresses;
    if (json_unpack(root, "{ss s?s ss si so}", "job", &job_id, "host", &host, "secret", &secret,
                    "port", &contact->port, "addresses", &addresses) < 0)
        return false;
    contact->address_count = json_array_size(addresses);
    if (contact->address_count > CONTACT_ADDRESSES_MAX)
        return false;
    for (size_t i = 0; i < contact->address_count; i++)
        if (!copy_field(contact->addresses[i], sizeof *contact->addresses,
                        json_string_value(json_array_get(addresses, i))))
            return false;
    return copy_field(contact->job_id, sizeof contact->job_id, job_id) &&
           copy_field(contact->host, sizeof contact->host, host) &&
           copy_field(contact->secret, sizeof contact->secret, secret);
}

bool contact_load(struct contact *contact, const char *run_directory)
{
    run_directory_refresh(run_directory);

    char *path = contact_path(run_directory);
    json_t *root = json_load_file(path, 0, NULL);
    bool loaded = root && decode(contact, root);
    json_decref(root);
    free(path);
    return loaded;
}

void contact_withdraw(const char *run_directory)
{
    char *path = contact_path(run_directory);
    unlink(path);
    free(path);
}

void contact_prove(const struct contact *contact, const struct handshake *handshake,
                   enum prover prover, uint8_t proof[PROOF_SIZE])
{
    struct hmac_sha256_ctx hmac;
    hmac_sha256_set_key(&hmac, strlen(contact->secret), (const uint8_t *)contact->secret);
    hmac_sha256_update(&hmac, 1, &(uint8_t){prover});
    hmac_sha256_update(&hmac, NONCE_SIZE, handshake->peer_nonce);
    hmac_sha256_update(&hmac, NONCE_SIZE, handshake->aggregator_nonce);
    hmac_sha256_update(&hmac, strlen(handshake->address), (const uint8_t *)handshake->address);
    struct digest digest;
    TAKE_DIGEST(hmac_sha256_digest, &hmac, &digest);
    memcpy(proof, digest.bytes, PROOF_SIZE);
}

bool contact_verify(const struct contact *contact, const struct handshake *handshake,
                    enum prover prover, const void *proof)
{
    uint8_t expected[PROOF_SIZE];
    contact_prove(contact, handshake, prover, expected);
    return memeql_sec(expected, proof, PROOF_SIZE);
}
