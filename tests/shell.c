#define _XOPEN_SOURCE 700
#include "shell.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

struct outcome last;

/* Sanitizers and emulators reserve more address space than any cap. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CAP ":"
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define CAP ":"
#endif
#endif
#ifndef CAP
#define CAP "[ -n \"$EMULATOR\" ] || ulimit -v \"$1\""
#endif

static const char prelude[] =
    "export LC_ALL=C PATH=\"$BUILD_DIR/tests/bin:$PATH\"\n"
    "await() { for _ in {1..3000}; do \"$@\" 2>/dev/null && return; sleep 0.02; done; exit 99; }\n"
    "capped() (" CAP "; \"${@:2}\")\n"
    "eval \"$1\"";

static void slurp(int file, char *text, size_t capacity)
{
    size_t size = 0;
    for (ssize_t got = 0; (got = read(file, text + size, capacity - 1 - size)) > 0;)
        size += (size_t)got;
    text[size] = '\0';
}

void shell(const char *script)
{
    FILE *out = tmpfile(), *err = tmpfile();
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert(out && err && master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
    pid_t child = fork();
    if (child == 0) {
        setenv("TTY", ptsname(master), 1);
        close(master);
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        execlp("bash", "bash", "-c", prelude, "bash", script, (char *)NULL);
        _exit(127);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    last.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    lseek(fileno(out), 0, SEEK_SET);
    lseek(fileno(err), 0, SEEK_SET);
    slurp(fileno(out), last.out, sizeof last.out);
    slurp(fileno(err), last.err, sizeof last.err);
    fcntl(master, F_SETFL, O_NONBLOCK);
    slurp(master, last.terminal, sizeof last.terminal);
    ck_assert(fclose(out) == 0 && fclose(err) == 0 && close(master) == 0);
}
