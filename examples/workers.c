/* Forked workers share one "seen" set through a file, and each page is fetched once.
 * Usage: workers FILE */
#define _POSIX_C_SOURCE 200809L
#include <scalebloom.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKERS = 3,
    PAGES = 4
};

static bool fetch(const char *url)
{
    return printf("fetched %s\n", url) > 0 && fflush(stdout) == 0;
}

static int work(scalebloom *seen, scalebloom_error *error)
{
    int status = 0;
    for (int page = 1; !status && page <= PAGES; page++) {
        char url[32];
        size_t size = (size_t)snprintf(url, sizeof url, "/page/%d", page);
        if ((status = scalebloom_begin(seen, error)) != 0)
            break;
        int is_new = scalebloom_add(seen, url, size);
        bool is_done = is_new == 0 || (is_new == 1 && fetch(url));
        status = is_done ? scalebloom_commit(seen, error) : scalebloom_rollback(seen, error);
    }
    return status;
}

int main(int argc, char **argv)
{
    scalebloom *seen = NULL;
    scalebloom_error error = {.message = "Usage: workers FILE"};
    bool failed = argc != 2 || scalebloom_open(&seen, argv[1], 1000, 1e-12, NULL, &error) != 0 ||
                  scalebloom_commit(seen, &error) != 0;
    pid_t child = 1;
    for (int worker = 1; !failed && child > 0 && worker < WORKERS; worker++)
        child = fork();
    if (failed || work(seen, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        failed = true;
    }
    for (int status = 0; wait(&status) > 0;)
        failed |= status != 0;
    scalebloom_free(seen);
    return failed;
}
