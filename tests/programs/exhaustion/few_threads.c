// Preloaded, it lets only MOST_THREADS threads run beside the first, as `ulimit -u` would if it counted one process
// and bound root too.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct start {
    void *(*body)(void *);
    void *argument;
};

static atomic_int running;

static void *run(void *boxed) {
    struct start start = *(struct start *)boxed;
    free(boxed);
    void *result = start.body(start.argument);
    running--;
    return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    if (running++ >= atoi(getenv("MOST_THREADS"))) {
        running--;
        return EAGAIN;
    }
    struct start *start = malloc(sizeof *start);
    *start = (struct start){body, argument};
    typeof(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    return create(thread, attributes, run, start);
}
