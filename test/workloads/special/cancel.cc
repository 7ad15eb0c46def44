// Cancels a thread that is blocked in read, and says whether its destructors ran.
#include <atomic>
#include <cstdio>
#include <fstream>
#include <pthread.h>
#include <string>
#include <unistd.h>

namespace
{

int ends[2];
std::atomic<pid_t> reader_tid;

struct Guard {
    ~Guard()
    {
        std::puts("destructor ran");
    }
};

void *read_forever(void *)
{
    Guard guard;
    char byte;
    for (int i = 0; i < 100; i++)
        read(ends[0], &byte, 0);
    reader_tid = gettid();
    read(ends[0], &byte, 1);
    return nullptr;
}

bool reader_sleeps()
{
    std::string line;
    std::getline(std::ifstream("/proc/" + std::to_string(reader_tid) + "/stat"), line);
    return line.find(") S ") != std::string::npos;
}

} // namespace

int main()
{
    pthread_t thread;
    void *result = nullptr;
    if (pipe(ends) != 0 || pthread_create(&thread, nullptr, read_forever, nullptr) != 0)
        return 1;
    while (!reader_sleeps())
        usleep(1000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    std::puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");
}
