#include "common/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

enum {
    /* More would only wait for the consumer, and take memory. */
    CORES_MAX = 32,
    PRODUCTS_A_CORE = 3,
};

struct crew {
    const struct parallel_work *work;
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    size_t started, consumed, window;
    bool is_consuming;
    struct {
        void *product;
        bool is_ready;
    } slots[CORES_MAX * PRODUCTS_A_CORE];
};

size_t parallel_cores(void)
{
    cpu_set_t cores;
    /* It fails on a host with more cores than a set holds. */
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > CORES_MAX)
        return CORES_MAX;
    return CPU_COUNT(&cores);
}

/* With the lock held, here and below. */
static void consume_what_is_ready(struct crew *crew)
{
    crew->is_consuming = true;
    for (size_t at; crew->slots[at = crew->consumed % crew->window].is_ready;) {
        pthread_mutex_unlock(&crew->lock);
        crew->work->consume(crew->work->context, crew->slots[at].product);
        pthread_mutex_lock(&crew->lock);
        crew->slots[at].is_ready = false;
        crew->consumed++;
        pthread_cond_broadcast(&crew->has_room);
    }
    crew->is_consuming = false;
}

static void produce_next(struct crew *crew, struct progress_sink progress)
{
    size_t part = crew->started++;
    pthread_mutex_unlock(&crew->lock);
    void *product = crew->work->produce(crew->work->context, part, progress);
    pthread_mutex_lock(&crew->lock);
    crew->slots[part % crew->window].product = product;
    crew->slots[part % crew->window].is_ready = true;
    if (!crew->is_consuming)
        consume_what_is_ready(crew);
}

static void take_part(struct crew *crew, struct progress_sink progress)
{
    pthread_mutex_lock(&crew->lock);
    while (crew->started < crew->work->parts) {
        if (crew->started < crew->consumed + crew->window)
            produce_next(crew, progress);
        else
            pthread_cond_wait(&crew->has_room, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}

static void *help(void *crew)
{
    take_part(crew, (struct progress_sink){0});
    return NULL;
}

void parallel_run(const struct parallel_work *work)
{
    size_t cores = parallel_cores(), helper_count = 0;
    struct crew crew = {.work = work,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_room = PTHREAD_COND_INITIALIZER,
                        .window = cores * PRODUCTS_A_CORE};
    pthread_t helpers[CORES_MAX];
    while (helper_count + 1 < cores && helper_count + 1 < work->parts &&
           pthread_create(&helpers[helper_count], NULL, help, &crew) == 0)
        helper_count++;
    take_part(&crew, work->progress);
    while (helper_count > 0)
        pthread_join(helpers[--helper_count], NULL);
}
