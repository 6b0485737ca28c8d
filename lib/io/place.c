#define _GNU_SOURCE 1 /* O_PATH */
#include "io/place.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    PROC_FILE_SYSTEM = 0x9fa0
};

static int enter(struct sbf_place *place, const char *path, int mode, scalebloom_error *error)
{
    int folder = openat(place->folder, path, mode | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return SBF_FAIL_SYSTEM(error, "open its folder", errno);
    if (place->folder != AT_FDCWD)
        close(place->folder);
    place->folder = folder;
    return 0;
}

/* Moves the place to `path`, which starts from the place's folder and is cut in two here. */
static int step(struct sbf_place *place, char *path, scalebloom_error *error)
{
    char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (strlen(name) >= sizeof place->name)
        return SBF_FAIL_SYSTEM(error, "follow the path", ENAMETOOLONG);
    /* A path that ends with a slash names its folder. */
    const char *kept = slash && !*name ? "." : name;
    memcpy(place->name, kept, strlen(kept) + 1);
    if (slash)
        slash[1] = '\0';
    /* The folder of a link need only be searched, so it is not opened for reading. */
    return enter(place, slash ? path : ".", O_PATH, error);
}

/* Unlike realpath, this also follows a link to a file that is not there yet. */
static int follow(struct sbf_place *place, char path[PATH_MAX + 1], scalebloom_error *error)
{
    for (int links = 0; links < MAX_LINKS; links++) {
        int status = step(place, path, error);
        if (status)
            return status;
        ssize_t length = readlinkat(place->folder, place->name, path, PATH_MAX);
        if (length < 0 && (errno == EINVAL || (errno == ENOENT && *place->name)))
            return 0;
        if (length < 0)
            return SBF_FAIL_SYSTEM(error, "follow the path", errno);
        path[length] = '\0';
        struct statfs system;
        place->is_open_file =
            fstatfs(place->folder, &system) == 0 && system.f_type == PROC_FILE_SYSTEM;
        if (place->is_open_file)
            return 0;
    }
    return SBF_FAIL_SYSTEM(error, "follow the path", ELOOP);
}

int sbf_place_find(struct sbf_place *place, const char *path, scalebloom_error *error)
{
    char copy[PATH_MAX + 1];
    if (strlen(path) >= PATH_MAX)
        return SBF_FAIL_SYSTEM(error, "follow the path", ENAMETOOLONG);
    *place = (struct sbf_place){.folder = AT_FDCWD};
    int status = follow(place, memcpy(copy, path, strlen(path) + 1), error);
    if (!status)
        status = enter(place, ".", O_RDONLY, error);
    if (status && place->folder != AT_FDCWD)
        close(place->folder);
    return status;
}

bool sbf_place_holds(int folder, const char *name, int file)
{
    struct stat named, opened;
    return fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && fstat(file, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}
