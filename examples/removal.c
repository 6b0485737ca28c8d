/* Tracks which keys a cache holds, so that a request for any other can skip it. */
#include <scalebloom.h>
#include <stdio.h>

static void show(const scalebloom *cached, const char *when)
{
    printf("%-28s %s\n", when, scalebloom_has(cached, "logo.png", 8) ? "probably" : "no");
}

int main(void)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.flags = SCALEBLOOM_REMOVABLE;
    scalebloom *cached;
    scalebloom_error error;
    if (scalebloom_create(&cached, 1000, 0.001, &options, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    /* Two nodes each hold a copy. */
    for (int node = 0; node < 2; node++)
        if (scalebloom_add(cached, "logo.png", 8) < 0)
            return 1;
    scalebloom_remove(cached, "logo.png", 8);
    show(cached, "added twice, removed once:");
    scalebloom_remove(cached, "logo.png", 8);
    show(cached, "added twice, removed twice:");
    scalebloom_free(cached);
    return 0;
}
