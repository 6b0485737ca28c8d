/* Sends each alert at most once in 60 seconds. */
#include <scalebloom.h>
#include <stdio.h>

int main(void)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.window = 60;
    options.flags = SCALEBLOOM_NO_RENEWAL;
    scalebloom *recent;
    scalebloom_error error;
    if (scalebloom_create(&recent, 1000, 1e-9, &options, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (unsigned now = 0; now <= 100; now += 25) {
        scalebloom_set_time(recent, now);
        int is_due = scalebloom_add(recent, "disk full", 9);
        if (is_due < 0)
            return 1;
        printf("%3u s: %s\n", now, is_due ? "sent" : "held back");
    }
    scalebloom_free(recent);
    return 0;
}
