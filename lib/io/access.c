#include "io/access.h"

#include "base/error.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char acl_attribute[] = "system.posix_acl_access";

enum {
    /* Linux's limit on an attribute's value, and on the list of their names. */
    MAX_ATTRIBUTE = 64 << 10,
    ACL_VERSION = 2,
    READ_WRITE = 6,
    ALL_RIGHTS = 7,
    /* At most this many entries are added: the old owner, the old group and a mask. */
    ADDED_ENTRIES = 3
};

/* The kinds of entry, in the order in which they must stand. */
enum tag {
    OWNER = 0x01,
    NAMED_USER = 0x02,
    OWNING_GROUP = 0x04,
    NAMED_GROUP = 0x08,
    MASK = 0x10,
    OTHERS = 0x20
};

/* An access list as the kernel stores it, in little-endian numbers. */
struct acl {
    uint32_t version;
    struct entry {
        uint16_t tag, rights;
        uint32_t id;
    } entries[MAX_ATTRIBUTE / 8 + ADDED_ENTRIES];
};

struct scratch {
    char names[MAX_ATTRIBUTE];
    struct acl value;
    size_t entry_count;
};

/* Finds an entry, or adds one in its place with no rights. Only named entries have an id. */
static struct entry *entry_for(struct scratch *scratch, enum tag tag, uint32_t id)
{
    struct entry *entry = scratch->value.entries, *end = entry + scratch->entry_count;
    bool named = tag == NAMED_USER || tag == NAMED_GROUP;
    while (entry < end && (le16toh(entry->tag) < tag ||
                           (le16toh(entry->tag) == tag && named && le32toh(entry->id) < id)))
        entry++;
    if (entry == end || le16toh(entry->tag) != tag || (named && le32toh(entry->id) != id)) {
        memmove(entry + 1, entry, (size_t)(end - entry) * sizeof *entry);
        *entry = (struct entry){htole16((uint16_t)tag), 0, htole32(named ? id : UINT32_MAX)};
        scratch->entry_count++;
    }
    return entry;
}

static void grant(struct scratch *scratch, enum tag tag, uint32_t id, unsigned rights)
{
    entry_for(scratch, tag, id)->rights = htole16((uint16_t)(rights & ALL_RIGHTS));
}

/* Reads the old file's list and says so, or makes the one that its mode stands for. */
static bool read_acl(struct scratch *scratch, int old, mode_t mode)
{
    ssize_t size = fgetxattr(old, acl_attribute, &scratch->value, MAX_ATTRIBUTE);
    scratch->value.version = htole32(ACL_VERSION);
    scratch->entry_count = size > 0 ? (size_t)size / sizeof(struct entry) : 0;
    if (size <= 0) {
        grant(scratch, OWNER, 0, mode >> 6);
        grant(scratch, OWNING_GROUP, 0, mode >> 3);
        grant(scratch, OTHERS, 0, mode);
    }
    return size > 0;
}

/* A user namespace shows people whom it does not map as having no id, and cannot name them. Their
 * entries are left out. They then count among the others, who must not have more than they had. */
static void drop_unmapped(struct scratch *scratch)
{
    struct entry *entries = scratch->value.entries;
    uint16_t most = htole16(ALL_RIGHTS);
    size_t kept = 0;
    for (size_t i = 0; i < scratch->entry_count; i++) {
        if (le16toh(entries[i].tag) & (NAMED_USER | NAMED_GROUP) && entries[i].id == UINT32_MAX)
            most &= entries[i].rights;
        else
            entries[kept++] = entries[i];
    }
    scratch->entry_count = kept;
    entry_for(scratch, OTHERS, 0)->rights &= most;
}

/* These return an errno. */
static int write_acl(struct scratch *scratch, int file)
{
    size_t size = sizeof(uint32_t) + scratch->entry_count * sizeof(struct entry);
    return fsetxattr(file, acl_attribute, &scratch->value, size, 0) ? errno : 0;
}

static int name_old_owners(struct scratch *scratch, int file, const struct stat *was,
                           const struct stat *is)
{
    /* The mask is applied to each entry, so that it can be widened without letting anyone in. */
    for (size_t i = 0; i < scratch->entry_count; i++)
        if (le16toh(scratch->value.entries[i].tag) & (NAMED_USER | OWNING_GROUP | NAMED_GROUP))
            scratch->value.entries[i].rights &= htole16(was->st_mode >> 3 & ALL_RIGHTS);
    if (is->st_uid != was->st_uid) {
        grant(scratch, NAMED_USER, was->st_uid, was->st_mode >> 6);
        grant(scratch, OWNER, 0, READ_WRITE);
    }
    if (is->st_gid != was->st_gid) {
        uint16_t rights = entry_for(scratch, OWNING_GROUP, 0)->rights;
        entry_for(scratch, NAMED_GROUP, was->st_gid)->rights |= rights;
        grant(scratch, OWNING_GROUP, 0, le16toh(rights) & was->st_mode);
    }
    unsigned mask = 0;
    for (size_t i = 0; i < scratch->entry_count; i++)
        if (le16toh(scratch->value.entries[i].tag) & (NAMED_USER | OWNING_GROUP | NAMED_GROUP))
            mask |= le16toh(scratch->value.entries[i].rights);
    grant(scratch, MASK, 0, mask);
    return write_acl(scratch, file);
}

static int copy_attributes(struct scratch *scratch, int file, int old, scalebloom_error *error)
{
    /* The folder may have given the new file a list that the old one did not have. */
    fremovexattr(file, acl_attribute);
    ssize_t length = flistxattr(old, scratch->names, sizeof scratch->names);
    if (length < 0 && errno != ENOTSUP)
        return SBF_FAIL_SYSTEM(error, "list its attributes", errno);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(scratch->names + at) + 1) {
        const char *name = scratch->names + at;
        /* The list is kept apart, and the other two vouch for the old contents. */
        if (strcmp(name, acl_attribute) == 0 || strcmp(name, "security.ima") == 0 ||
            strcmp(name, "security.evm") == 0)
            continue;
        ssize_t size = fgetxattr(old, name, &scratch->value, MAX_ATTRIBUTE);
        bool copied = size >= 0 && fsetxattr(file, name, &scratch->value, (size_t)size, 0) == 0;
        /* Security labels are the system's to give, and it may not let us choose one. */
        if (!copied && errno != ENODATA && strncmp(name, "security.", strlen("security.")) != 0)
            return SBF_FAIL_SYSTEM(error, "keep its attributes", errno);
    }
    return 0;
}

static int inherit(struct scratch *scratch, int file, int old, scalebloom_error *error)
{
    struct stat was, is;
    if (fstat(old, &was) != 0)
        return SBF_FAIL_SYSTEM(error, "read its mode", errno);
    /* Only root may give a file away, but a member of its group may keep the group. Rights that
     * were the old owner's or group's do not pass to another. */
    mode_t mode = was.st_mode & 07777;
    if (fchown(file, was.st_uid, (gid_t)-1) != 0)
        mode &= ~(mode_t)S_ISUID;
    if (fchown(file, (uid_t)-1, was.st_gid) != 0)
        mode &= ~(mode_t)(S_ISGID | (S_IRWXG & ~(mode << 3)));
    int status = copy_attributes(scratch, file, old, error);
    if (status)
        return status;
    /* EPERM is from file systems that have no modes. */
    if ((fchmod(file, mode) != 0 && errno != EPERM) || fstat(file, &is) != 0)
        return SBF_FAIL_SYSTEM(error, "keep its mode", errno);

    bool had_list = read_acl(scratch, old, was.st_mode);
    drop_unmapped(scratch);
    /* The owners cannot be named where there are no lists (ENOTSUP), or where this user namespace
     * does not map them (EINVAL). Nobody then has more access than before. */
    bool same_owners = is.st_uid == was.st_uid && is.st_gid == was.st_gid;
    int failure = same_owners ? 0 : name_old_owners(scratch, file, &was, &is);
    if (failure && failure != ENOTSUP && failure != EINVAL)
        return SBF_FAIL_SYSTEM(error, "keep its owner's access", failure);
    if (!had_list || (!same_owners && !failure))
        return 0;
    read_acl(scratch, old, mode);
    drop_unmapped(scratch);
    grant(scratch, MASK, 0, mode >> 3);
    failure = write_acl(scratch, file);
    return failure ? SBF_FAIL_SYSTEM(error, "keep its access list", failure) : 0;
}

int sbf_inherit_access(int file, int old, const scalebloom_allocator *allocator,
                       scalebloom_error *error)
{
    void *scratch = NULL;
    int status = sbf_allocate(allocator, sizeof(struct scratch), false, &scratch, error);
    if (!status)
        status = inherit(scratch, file, old, error);
    sbf_release(allocator, scratch, sizeof(struct scratch));
    return status;
}
