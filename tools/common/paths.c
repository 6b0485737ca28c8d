#include "common/paths.h"

#include "common/report.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

bool is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool stat_input(const char *path, struct stat *status)
{
    return (is_standard(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

static bool is_input(const struct stat *file, const char *input)
{
    struct stat status;
    return S_ISREG(file->st_mode) && stat_input(input, &status) && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

bool is_among(const char *path, char *const *inputs)
{
    struct stat status;
    if (is_standard(path) || stat(path, &status) != 0)
        return false;
    while (*inputs && !is_input(&status, *inputs))
        inputs++;
    return *inputs != NULL;
}

bool is_standard_output(const char *input)
{
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 && is_input(&status, input);
}

bool is_stream(const char *path)
{
    static const char *const open_files[] = {"-", "/dev/std*", "/dev/fd/*", "/proc/*/fd/*"};
    for (size_t i = 0; i < sizeof open_files / sizeof *open_files; i++)
        if (fnmatch(open_files[i], path, FNM_PATHNAME) == 0)
            return true;
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (S_ISDIR(status.st_mode))
        die("%s: %s", path, strerror(EISDIR));
    return !S_ISREG(status.st_mode);
}

bool has_contents(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}
