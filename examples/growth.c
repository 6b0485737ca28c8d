/* Draws the chain as it grows. On a terminal the open stage fills up as you watch. */
#define _POSIX_C_SOURCE 200809L
#include <scalebloom.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void bar(double fraction)
{
    putchar('[');
    for (int i = 0; i < 16; i++)
        putchar(i < fraction * 16 - 0.5 ? '#' : '.');
    putchar(']');
}

static void draw_last_stage(const scalebloom *filter, char ending)
{
    scalebloom_stage_info stage = {.size = sizeof stage};
    size_t index = scalebloom_stages(filter) - 1;
    scalebloom_get_stage_info(filter, index, &stage);
    printf("%5zu %7llu ", index, (unsigned long long)stage.count);
    bar((double)stage.count / (double)stage.capacity);
    printf(" %6.1f KiB %6.3f%%  ", (double)stage.bits / 8192, 100 * stage.target);
    bar(scalebloom_rate(filter) / scalebloom_epsilon(filter));
    printf(" %.2f%%%c", 100 * scalebloom_rate(filter), ending);
    fflush(stdout);
}

int main(void)
{
    scalebloom *filter;
    scalebloom_error error;
    if (scalebloom_create(&filter, 1000, 0.01, NULL, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    bool animate = isatty(STDOUT_FILENO);
    puts("stage    keys fill                     size  target  the chain's rate, of 1%");
    for (long i = 0; i < 200000; i++) {
        char key[32];
        int added = scalebloom_add(filter, key, (size_t)sprintf(key, "key-%ld", i));
        if (added < 0)
            return 1;
        uint64_t room = scalebloom_capacity(filter) - scalebloom_count(filter);
        if (added && room == 0) {
            draw_last_stage(filter, '\n');
        } else if (added && animate && room % (scalebloom_capacity(filter) / 32) == 0) {
            draw_last_stage(filter, '\r');
            nanosleep(&(struct timespec){0, 20000000}, NULL);
        }
    }
    draw_last_stage(filter, '\n');
    scalebloom_free(filter);
    return 0;
}
