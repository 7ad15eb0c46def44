/* Requests of io_submit, each an event that waits for its completion to give its bytes. */
#pragma once

#include <stddef.h>

struct account;
struct observer;

struct aio_requests { /* all zeros is none */
    struct aio_request *oldest;
    struct aio_request *newest;
    size_t count;
};

/* The process has ended or executed another program: no completion will be seen. */
void aio_forget_process(struct observer *observer, const struct account *account);
