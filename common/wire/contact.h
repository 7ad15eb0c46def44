/* RUN/contact: where the aggregator listens, and the secret that its peers must have read. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/format/clock_sample.h"
#include "common/format/job.h"

#define LOOPBACK_ADDRESS "127.0.0.1"

enum {
    CONTACT_ADDRESSES_MAX = 32,
    SECRET_SIZE = 65,
    NONCE_SIZE = 16,
    PROOF_SIZE = 32,
};

struct contact {
    char job_id[JOB_ID_SIZE];
    char host[HOST_NAME_SIZE];
    char secret[SECRET_SIZE];
    int port;
    size_t address_count; /* without loopback, on which it always listens */
    char addresses[CONTACT_ADDRESSES_MAX][INET6_ADDRSTRLEN];
};

/* Makes up a secret, and puts the file in place atomically with mode 0600. Returns 0 or -1. */
int contact_publish(struct contact *contact, const char *run_directory, struct error *error);
/* Returns false if there is none, or it is not a contact file. */
bool contact_load(struct contact *contact, const char *run_directory);
void contact_withdraw(const char *run_directory);

/* What both ends of a new connection know. A proof holds for one address only, so a stranger
 * at another cannot pass the handshake on to the real aggregator. */
struct handshake {
    uint8_t peer_nonce[NONCE_SIZE];
    uint8_t aggregator_nonce[NONCE_SIZE];
    char address[INET6_ADDRSTRLEN]; /* the aggregator's */
};

enum prover {
    PROVER_AGGREGATOR,
    PROVER_PEER,
};

void contact_prove(const struct contact *contact, const struct handshake *handshake,
                   enum prover prover, uint8_t proof[PROOF_SIZE]);
bool contact_verify(const struct contact *contact, const struct handshake *handshake,
                    enum prover prover, const void *proof);
