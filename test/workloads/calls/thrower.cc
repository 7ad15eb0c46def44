// Exceptions and a thread's cancellation pass through a traced function.
#include <cstdio>
#include <future>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

extern "C" {
#include "test/workloads/calls/callee.h"
}

struct Guard {
    ~Guard()
    {
        std::puts("destroyed");
    }
};

static int fail(int)
{
    throw std::runtime_error("thrown");
}

static int cancel(int)
{
    pthread_cancel(pthread_self());
    return pause();
}

static void *be_cancelled(void *)
{
    Guard guard;
    callee_apply(cancel, 0);
    return nullptr;
}

int main()
{
    int caught = 0;
    for (int i = 0; i < 300; i++) {
        try {
            callee_apply(fail, i);
        } catch (const std::runtime_error &) {
            caught = callee_add(caught, 1);
        }
    }
    pthread_t thread;
    pthread_create(&thread, nullptr, be_cancelled, nullptr);
    pthread_join(thread, nullptr);
    // This calls std::thread::join through a pointer to a member, whose lowest bit has a meaning.
    std::printf("%d\n", std::async(std::launch::async, [=] { return caught; }).get());
}
