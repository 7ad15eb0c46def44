#include "reports/text/amounts.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

#define PHRASE(...)                                                                                \
    __extension__({                                                                                \
        struct phrase made;                                                                        \
        snprintf(made.text, sizeof made.text, __VA_ARGS__);                                        \
        made;                                                                                      \
    })

struct phrase grouped(uint64_t count)
{
    if (count < 1000)
        return PHRASE("%" PRIu64, count);
    return PHRASE("%.24s,%03" PRIu64, grouped(count / 1000).text, count % 1000);
}

struct phrase counted(uint64_t count, const char *one, const char *many)
{
    return PHRASE("%.28s %s", grouped(count).text, count == 1 ? one : many);
}

const char *byte_unit(double bytes, double *unit)
{
    static const char *const names[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t index = 0;
    for (*unit = 1; bytes >= 1024 * *unit && index + 1 < COUNT_OF(names); index++)
        *unit *= 1024;
    return names[index];
}

struct phrase sized(uint64_t bytes)
{
    double unit;
    /* By the figure as it will be rounded: 1,048,575 bytes are 1.0 MiB, not 1024.0 KiB. */
    const char *name =
        byte_unit(bytes < 1024 ? (double)bytes : (double)bytes * 1024 / 1023.95, &unit);
    return unit == 1 ? counted(bytes, "byte", "bytes")
                     : PHRASE("%.1f %s", (double)bytes / unit, name);
}

struct phrase sized_exactly(uint64_t bytes)
{
    double unit;
    const char *name = byte_unit((double)(bytes & -bytes), &unit);
    return counted(bytes / (uint64_t)unit, unit == 1 ? "byte" : name, name);
}

struct phrase lasting(uint64_t ns)
{
    if (ns && ns < MILLISECOND_NS - 50) /* or it would round to 1000.0 */
        return PHRASE("%.1f us", (double)ns / 1e3);
    if (ns && ns < SECOND_NS - 50000)
        return PHRASE("%.1f ms", (double)ns / 1e6);
    return PHRASE("%.*f s", ns ? 2 : 0, (double)ns / 1e9);
}

struct phrase dated(int64_t wall_ns)
{
    uint64_t ns = wall_ns;
    char date[32];
    struct tm parts;
    strftime(date, sizeof date, "%FT%T", gmtime_r(&(time_t){ns / SECOND_NS}, &parts));
    return PHRASE("%s.%09" PRIu64 "Z", date, ns % SECOND_NS);
}
