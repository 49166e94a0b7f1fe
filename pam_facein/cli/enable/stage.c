/*
 * overlayfs would hide the sockets and mounts beneath it, and cannot be stacked in every container.
 * So all is made read-only, and a directory that must change is veiled: covered by a tmpfs into
 * which each of its entries is bound.
 */
#include "pam_facein/cli/enable/stage.h"

#include <crypt.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/system/atomic_file.h"
#include "common/web/courier_wire.h"
#include "common/web/fatigue.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/stack/buffer.h"

#define LOG_PATH "/dev/log"
#define OWN_LOG_PATH "/run/facein-rehearsal-log"
#define SHADOW "/etc/shadow"
#define FILE_MAX ((size_t)64 * 1024 * 1024)
#define TREE 0x8000U /* AT_RECURSIVE */
#define READ_ONLY 1U /* MOUNT_ATTR_RDONLY */

static bool cannot(const char *verb, const char *path, struct fi_fault *fault)
{
    return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot %s %s in a private mount namespace", verb,
                         fi_shown(path).text);
}

/* musl declares neither the call nor its struct mount_attr. */
static bool change_mount(const char *path, unsigned int flags, uint64_t set, uint64_t clear)
{
    const uint64_t attributes[4] = {set, clear};
    return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, attributes, sizeof attributes) == 0;
}

static bool bind_over(const char *source, const char *target)
{
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0;
}

static bool cover(const char *path)
{
    struct stat status;
    char options[64] = "";

    return stat(path, &status) == 0 &&
           fi_append(options, sizeof options, "mode=%o,uid=%u,gid=%u", status.st_mode & 07777,
                     status.st_uid, status.st_gid) &&
           mount("facein", path, "tmpfs", 0, options) == 0;
}

static bool bring_through(int beneath, const char *directory, const char *name)
{
    const struct fi_path path = fi_path_in(directory, name);
    char source[PATH_MAX] = "";
    struct stat status;

    /* An entry that has just gone, or is a dead mount, serves nobody. */
    if (fstatat(beneath, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    if (S_ISLNK(status.st_mode))
        return readlinkat(beneath, name, source, sizeof source - 1) > 0 &&
               symlink(source, path.text) == 0;
    /* A bound ptmx would not find its pts. */
    if (S_ISCHR(status.st_mode) && strcmp(name, "ptmx") == 0)
        return mknod(path.text, status.st_mode, status.st_rdev) == 0 && chmod(path.text, 0666) == 0;
    fi_append(source, sizeof source, "/proc/self/fd/%d/%s", beneath, name);
    return (S_ISDIR(status.st_mode) ? mkdir(path.text, 0) : mknod(path.text, S_IFREG, 0)) == 0 &&
           (bind_over(source, path.text) || errno == ENOENT);
}

static bool veil(const char *path, struct fi_fault *fault)
{
    DIR *const beneath = opendir(path);

    if (beneath == NULL)
        return cannot("list", path, fault);
    bool ok = cover(path);
    for (const struct dirent *entry; ok && (entry = readdir(beneath)) != NULL;) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            ok = bring_through(dirfd(beneath), path, entry->d_name);
    }
    ok = ok || cannot("cover", path, fault);
    closedir(beneath);
    return ok;
}

/* Lets a name be made or removed, by veiling or making the directory that holds it. */
// NOLINTNEXTLINE(misc-no-recursion): the path gets shorter
static bool make_room_for(const char *path, struct fi_fault *fault)
{
    const char *const slash = strrchr(path, '/');
    struct fi_path directory = {""};

    if (slash == NULL || slash == path)
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot stand in for %s", fi_shown(path).text);
    fi_append(directory.text, sizeof directory.text, "%.*s", (int)(slash - path), path);
    if (access(directory.text, F_OK) == 0)
        return access(directory.text, W_OK) == 0 || veil(directory.text, fault);
    return make_room_for(directory.text, fault) &&
           (mkdir(directory.text, 0755) == 0 || cannot("make", directory.text, fault));
}

bool stage_scratch(const char *path, struct fi_fault *fault)
{
    if (access(path, F_OK) == 0)
        return cover(path) || cannot("cover", path, fault);
    return make_room_for(path, fault) && (mkdir(path, 0755) == 0 || cannot("make", path, fault));
}

/* sudo mails root of each failure. */
static bool silence_mail(void)
{
    struct fi_path mailer;
    struct fi_path nothing;

    return !program_locate(&mailer, "sendmail") ||
           (program_locate(&nothing, "true") && bind_over(nothing.text, mailer.text));
}

static bool keep_writable(const char *path)
{
    return access(path, F_OK) != 0 ||
           (bind_over(path, path) && change_mount(path, 0, 0, READ_ONLY));
}

bool stage_enter(struct fi_fault *fault)
{
    umask(022);
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        !change_mount("/", TREE, READ_ONLY, 0) || !change_mount("/proc", 0, 0, READ_ONLY) ||
        !change_mount("/dev/pts", 0, 0, READ_ONLY) || !keep_writable(FI_STATE_DIRECTORY) ||
        !keep_writable(FI_FATIGUE_DIRECTORY) || !silence_mail())
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot make a private mount namespace");
    /* A directory is veiled before any below it, whose names would otherwise stay busy. */
    return veil("/run", fault) && veil("/etc", fault);
}

static bool clear(const char *path, struct fi_fault *fault)
{
    if (!make_room_for(path, fault))
        return false;
    while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        continue;
    return unlink(path) == 0 || errno == ENOENT || cannot("remove", path, fault);
}

bool stage_put(const char *path, const struct fi_file *content, mode_t mode_if_new,
               struct fi_fault *fault)
{
    struct stat status;

    if (stat(path, &status) != 0)
        status = (struct stat){.st_mode = mode_if_new};
    if (!clear(path, fault))
        return false;
    if (content->text == NULL)
        return true;
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    const bool ok =
        (fd >= 0 && fchown(fd, status.st_uid, status.st_gid) == 0 &&
         fchmod(fd, status.st_mode & 0777) == 0 && fi_write_all(fd, fi_file_span(content))) ||
        cannot("write", path, fault);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool read_if_present(struct fi_file *file, const char *path, struct fi_fault *fault)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT || cannot("read", path, fault);
    const bool ok = fi_file_read(file, fd, path, FILE_MAX, fault);
    close(fd);
    return ok;
}

static bool put_buffer(const char *path, struct buffer *buffer, mode_t mode_if_new,
                       struct fi_fault *fault)
{
    struct fi_file content = {0};
    const bool ok =
        buffer_finish(buffer, &content, fault) && stage_put(path, &content, mode_if_new, fault);

    fi_file_free(&content);
    return ok;
}

bool stage_surround(const char *path, const char *before, const char *after, mode_t mode_if_new,
                    struct fi_fault *fault)
{
    struct fi_file old = {0};
    struct buffer text = {0};

    if (!read_if_present(&old, path, fault))
        return false;
    buffer_add(&text, fi_span_of(before));
    buffer_add(&text, fi_file_span(&old));
    buffer_add(&text, fi_span_of(after));
    fi_file_free(&old);
    return put_buffer(path, &text, mode_if_new, fault);
}

bool stage_take_log(int log, struct fi_fault *fault)
{
    const struct sockaddr_un address = {AF_UNIX, OWN_LOG_PATH};

    if (bind(log, (const struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(OWN_LOG_PATH, 0666) != 0)
        return cannot("make", OWN_LOG_PATH, fault);
    if (access(LOG_PATH, F_OK) == 0)
        return bind_over(OWN_LOG_PATH, LOG_PATH) || cannot("cover", LOG_PATH, fault);
    return clear(LOG_PATH, fault) &&
           (symlink(OWN_LOG_PATH, LOG_PATH) == 0 || cannot("make", LOG_PATH, fault));
}

/* An empty hash stays empty, since admitting by it is among the things to be seen. */
static void add_shadow_line(struct buffer *text, struct fi_span line, const char *stand_in)
{
    struct fi_span rest = line;
    struct fi_span name;
    struct fi_span hash;

    if (fi_span_split(&rest, ':', &name) && fi_span_split(&rest, ':', &hash) && hash.length > 0 &&
        hash.text[0] != '*' && hash.text[0] != '!') {
        buffer_print(text, "%.*s:%s:", (int)name.length, name.text, stand_in);
        line = rest;
    }
    buffer_add(text, line);
}

bool stage_password(const char *password, struct fi_fault *fault)
{
    /* The password is random and serves once, so the salt need not be. */
    const char *const stand_in = crypt(password, "$6$rehearsal");
    struct fi_file old = {0};
    struct buffer text = {0};
    struct fi_span line;

    if (stand_in == NULL || stand_in[0] != '$')
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot hash a stand-in password");
    if (!read_if_present(&old, SHADOW, fault))
        return false;
    for (struct fi_span rest = fi_file_span(&old); span_take_line(&rest, &line);)
        add_shadow_line(&text, line, stand_in);
    fi_file_free(&old);
    return put_buffer(SHADOW, &text, 0600, fault);
}

bool stage_hide_keys(struct fi_fault *fault)
{
    static const char list[] = "/sys/class/hidraw";

    /* Without its courier, route web rings no phone. */
    if (access(FI_COURIER_PATH, F_OK) == 0 && !clear(FI_COURIER_PATH, fault))
        return false;
    return access(list, F_OK) != 0 || cover(list) || cannot("cover", list, fault);
}
