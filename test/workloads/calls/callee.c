#include "test/workloads/calls/callee.h"

#include <unistd.h>

int callee_add(int a, int b)
{
    return a + b;
}

double callee_mix(int a, double b, long c, float d, int e, int f, int g, int h, long i, long j)
{
    return a + b + (double)(c + e + f + g + h + i * j) + d;
}

long callee_sum(struct large values)
{
    long sum = 0;
    for (int i = 0; i < 700; i++)
        sum += values.words[i];
    return sum;
}

struct pair callee_swap(struct pair pair)
{
    return (struct pair){pair.second, pair.first};
}

long double callee_halve(long double value)
{
    return value / 2;
}

int callee_apply(int (*function)(int), int value)
{
    return function(value) + 1;
}

long callee_write(int fd, int count)
{
    long written = 0;
    while (count--)
        written += write(fd, "ab", 2);
    return written;
}

#ifdef __aarch64__
__attribute__((aarch64_vector_pcs)) void callee_own_convention(void)
{
}
#endif
