/* Requests of io_submit, each an event that waits for its completion to give its bytes. */
#pragma once

#include "tracer/model/request_queue.h"

struct account;
struct observer;

/* The process has ended or executed another program: no completion will be seen. */
void aio_forget_process(struct observer *observer, const struct account *account);
