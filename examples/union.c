/* Two ways to build a filter in parts: unite them at a higher rate, or make them as shards. */
#include <pthread.h>
#include <scalebloom.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KEYS = 200000,
    PROBES = 1000000,
    SHARDS = 4
};

static void check(int status, const char *message)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", message ? message : scalebloom_strerror(status));
        exit(1);
    }
}

struct part {
    uint32_t shards;
    long first, count;
    scalebloom *filter;
};

static void *build(void *argument)
{
    struct part *part = argument;
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.shards = part->shards;
    scalebloom_error error;
    check(scalebloom_create(&part->filter, 1000, 0.01, &options, &error), error.message);
    char key[32];
    for (long i = part->first; i < part->first + part->count; i++)
        check(scalebloom_add(part->filter, key, (size_t)sprintf(key, "key-%ld", i)), NULL);
    return NULL;
}

static void measure(const char *name, const scalebloom *filter)
{
    long hits = 0;
    char key[32];
    for (long i = 0; i < PROBES; i++)
        hits += scalebloom_has(filter, key, (size_t)sprintf(key, "absent-%ld", i));
    printf("%-18s %2zu stages, epsilon %g%%, measured %.2f%%\n", name, scalebloom_stages(filter),
           100 * scalebloom_epsilon(filter), 100.0 * (double)hits / PROBES);
}

static void unite_two(void)
{
    struct part a = {1, 0, KEYS / 2, NULL}, b = {1, KEYS / 2, KEYS / 2, NULL};
    build(&a);
    build(&b);
    measure("one half:", a.filter);
    measure("the other:", b.filter);

    scalebloom *both;
    scalebloom_error error;
    int status = scalebloom_union(&both, a.filter, b.filter, 0, &error);
    if (status == SCALEBLOOM_ERATE) {
        printf("refused: %s\n", error.message);
        /* The sum of the two epsilons always passes. */
        status = scalebloom_union(&both, a.filter, b.filter, 0.02, &error);
    }
    check(status, error.message);
    measure("united at 2%:", both);
    scalebloom_free(both);
    scalebloom_free(a.filter);
    scalebloom_free(b.filter);
}

static void unite_shards(void)
{
    struct part parts[SHARDS];
    pthread_t threads[SHARDS];
    for (long i = 0; i < SHARDS; i++) {
        parts[i] = (struct part){SHARDS, i * (KEYS / SHARDS), KEYS / SHARDS, NULL};
        check(-pthread_create(&threads[i], NULL, build, &parts[i]), "cannot start a thread");
    }
    pthread_join(threads[0], NULL);
    for (int i = 1; i < SHARDS; i++) {
        scalebloom_error error;
        pthread_join(threads[i], NULL);
        check(scalebloom_merge(parts[0].filter, parts[i].filter, 0, &error), error.message);
        scalebloom_free(parts[i].filter);
    }
    measure("four shards:", parts[0].filter);
    scalebloom_free(parts[0].filter);
}

int main(void)
{
    unite_two();
    unite_shards();
    return 0;
}
