#include "store/privacy.h"

#include "common/ending.h"
#include "common/paths.h"
#include "common/report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char access_list[] = "system.posix_acl_access";
static const mode_t all_access = S_IRWXU | S_IRWXG | S_IRWXO;
static const char *made_path;

static void remove_if_empty(void)
{
    if (!has_contents(made_path))
        unlink(made_path);
}

/* The permissions that an input allows a file of this group. */
static mode_t allowed_by(const char *input, gid_t group, bool has_access_list)
{
    struct stat status;
    if (!stat_input(input, &status) || !S_ISREG(status.st_mode))
        return all_access;
    /* An access list may shut out anyone, and its mask stands where the group's bits would. */
    if ((is_standard(input) ? fgetxattr(STDIN_FILENO, access_list, NULL, 0)
                            : getxattr(input, access_list, NULL, 0)) > 0)
        return S_IRWXU;
    if (status.st_gid == group && !has_access_list)
        return status.st_mode | S_IRWXU;
    /* Other people are in the new file's group, so it allows only what everyone was allowed. */
    mode_t everyone = status.st_mode & status.st_mode >> 3 & S_IRWXO;
    return S_IRWXU | everyone << 3 | everyone;
}

void privacy_prepare_output(const char *path, char *const *inputs)
{
    /* It stays empty while it is more open, since the save puts another file in its place. */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno == EEXIST)
        return;
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        die("%s: cannot create it: %s", path, strerror(errno));
    made_path = path;
    ending_add_task(remove_if_empty);
    mode_t mode = status.st_mode;
    for (; *inputs; inputs++)
        mode &= allowed_by(*inputs, status.st_gid, fgetxattr(file, access_list, NULL, 0) > 0);
    if ((mode & all_access) != (status.st_mode & all_access) &&
        fchmod(file, mode & all_access) != 0)
        die("%s: cannot make it as private as its inputs: %s", path, strerror(errno));
    close(file);
}
