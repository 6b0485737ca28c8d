#include <scalebloom.h>
#include <stdio.h>

int main(void)
{
    /* Room for 1000 keys to begin with, and at most 1% false positives ever. */
    scalebloom *seen;
    scalebloom_error error;
    if (scalebloom_create(&seen, 1000, 0.01, NULL, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    scalebloom_add(seen, "alice", 5);
    printf("alice: %s\n", scalebloom_has(seen, "alice", 5) ? "probably" : "no");
    printf("bob: %s\n", scalebloom_has(seen, "bob", 3) ? "probably" : "no");

    for (long key = 0; key < 1000000; key++)
        if (scalebloom_add(seen, &key, sizeof key) < 0)
            return 1;
    printf("a million keys later: %zu stages, %.1f%% false positives\n", scalebloom_stages(seen),
           100 * scalebloom_rate(seen));

    scalebloom_free(seen);
    return 0;
}
