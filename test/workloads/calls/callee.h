/* A library whose functions take and give values in every way that the calling convention has. */
#pragma once

struct large {
    long words[700];
};

struct pair {
    long first, second;
};

int callee_add(int a, int b);
double callee_mix(int a, double b, long c, float d, int e, int f, int g, int h, long i, long j);
long callee_sum(struct large values);
struct pair callee_swap(struct pair pair);
long double callee_halve(long double value);
int callee_apply(int (*function)(int), int value);
long callee_write(int fd, int count);

#ifdef __aarch64__
/* It has the same mark as a function with scalable vectors, and must not be traced. */
__attribute__((aarch64_vector_pcs)) void callee_own_convention(void);
#else
#define callee_own_convention()
#endif
