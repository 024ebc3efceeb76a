/* A disk that fails on request, for LD_PRELOAD: a SQLite VFS around the default one, and a pread
 * for followed files. It can also kill at an SQL statement, on either engine. disk.py steers it
 * while runledger runs, through the file FAULTY_DISK_PLAN. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum operation {
    READ = 1,
    WRITE_LOG = 2, /* the WAL, a journal or a temporary file */
    WRITE_DATABASE = 4,
    SYNC = 8,
    TRUNCATE = 16,
    READ_FOLLOWED = 32,
    STATEMENT = 64, /* one that has the plan's `sql` in it; it can only kill */
};

static struct plan {
    atomic_int operations;   /* those that count */
    atomic_int seen;         /* how many have come */
    atomic_int first, last;  /* these fail, counted from 0 */
    atomic_int kills;        /* a failure is SIGKILL, and not an error */
    atomic_int keeps_synced; /* each sync copies FILE to FILE.synced: what a power cut leaves */
    char sql[128];
} * plan;

__attribute__((constructor)) static void map_plan(void)
{
    const char *path = getenv("FAULTY_DISK_PLAN");
    const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (plan == MAP_FAILED)
        abort();
    close(file);
}

static bool fails(enum operation operation)
{
    if (!(plan->operations & operation))
        return false;
    const int number = plan->seen++;
    if (number < plan->first || number > plan->last)
        return false;
    if (plan->kills)
        raise(SIGKILL);
    return true;
}

static bool is_followed(int file)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/event_EXPORT_");
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
ssize_t pread(int file, void *bytes, size_t size, off_t offset)
{
    if (!(plan->operations & READ_FOLLOWED) || !is_followed(file) || !fails(READ_FOLLOWED))
        return syscall(SYS_pread64, file, bytes, size, offset);
    errno = EIO;
    return -1;
}

static void note_statement(const void *text, size_t size)
{
    if ((plan->operations & STATEMENT) && memmem(text, size, plan->sql, strlen(plan->sql)))
        fails(STATEMENT);
}

/* libpq sends a statement's text at its first use, and may cut it anywhere. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    enum { SIDE = sizeof plan->sql };
    static _Thread_local char seam[2 * SIDE]; /* the end of the last send, and this one's start */
    const size_t part = size < SIDE ? size : SIDE;
    memcpy(seam + SIDE, bytes, part);
    note_statement(seam, SIDE + part);
    note_statement(bytes, size);
    memmove(seam, seam + part, SIDE - part);
    memcpy(seam + SIDE - part, (const char *)bytes + size - part, part);
    return syscall(SYS_sendto, socket, bytes, size, flags, NULL, 0);
}

static int trace_statement(unsigned event, void *context, void *statement, void *text)
{
    note_statement(text, strlen(text));
    return 0;
}

static sqlite3_vfs *real_vfs;

/* It lies after the real file, whose `pMethods` points at it. */
struct wrapper {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    const char *path; /* NULL for a temporary file */
    bool is_database;
};

static const struct wrapper *wrapper_of(const sqlite3_file *file)
{
    return (const struct wrapper *)file->pMethods;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    return fails(READ) ? SQLITE_IOERR_READ
                       : wrapper_of(file)->real->xRead(file, bytes, size, offset);
}

/* A write that fails is torn: its first half reaches the file. */
static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    const struct wrapper *wrapper = wrapper_of(file);
    const enum operation operation = wrapper->is_database ? WRITE_DATABASE : WRITE_LOG;
    if (plan->operations & operation)
        wrapper->real->xWrite(file, bytes, size / 2, offset);
    return fails(operation) ? SQLITE_IOERR_WRITE : wrapper->real->xWrite(file, bytes, size, offset);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return fails(TRUNCATE) ? SQLITE_IOERR_TRUNCATE : wrapper_of(file)->real->xTruncate(file, size);
}

/* It reads through SQLite's descriptor, since closing another would drop SQLite's locks. */
static void keep_synced(sqlite3_file *file)
{
    const struct wrapper *wrapper = wrapper_of(file);
    char partial[PATH_MAX], synced[PATH_MAX], chunk[1 << 16];
    snprintf(partial, sizeof partial, "%s.partial", wrapper->path);
    snprintf(synced, sizeof synced, "%s.synced", wrapper->path);
    FILE *copy = fopen(partial, "we");
    sqlite3_int64 size;
    if (!copy || wrapper->real->xFileSize(file, &size) != SQLITE_OK)
        abort();
    for (sqlite3_int64 offset = 0; offset < size; offset += sizeof chunk) {
        const size_t part = size - offset < (int)sizeof chunk ? size - offset : (int)sizeof chunk;
        if (wrapper->real->xRead(file, chunk, (int)part, offset) != SQLITE_OK ||
            fwrite(chunk, part, 1, copy) != 1)
            abort();
    }
    if (fclose(copy) != 0 || rename(partial, synced) != 0)
        abort();
}

static int sync_file(sqlite3_file *file, int flags)
{
    if (fails(SYNC))
        return SQLITE_IOERR_FSYNC;
    if (plan->keeps_synced && wrapper_of(file)->path)
        keep_synced(file);
    return wrapper_of(file)->real->xSync(file, flags);
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *got)
{
    const int result = real_vfs->xOpen(real_vfs, path, file, flags, got);
    if (!file->pMethods)
        return result;
    struct wrapper *wrapper = (struct wrapper *)((char *)file + real_vfs->szOsFile);
    *wrapper = (struct wrapper){*file->pMethods, file->pMethods, path, flags & SQLITE_OPEN_MAIN_DB};
    wrapper->methods.xRead = read_file;
    wrapper->methods.xWrite = write_file;
    wrapper->methods.xTruncate = truncate_file;
    wrapper->methods.xSync = sync_file;
    file->pMethods = &wrapper->methods;
    return result;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int syncs_folder)
{
    char synced[PATH_MAX];
    snprintf(synced, sizeof synced, "%s.synced", path);
    unlink(synced);
    return real_vfs->xDelete(real_vfs, path, syncs_folder);
}

static void register_vfs(void)
{
    static sqlite3_vfs faulty;
    real_vfs = sqlite3_vfs_find(NULL);
    faulty = *real_vfs;
    faulty.zName = "faulty";
    faulty.szOsFile += sizeof(struct wrapper);
    faulty.xOpen = open_file;
    faulty.xDelete = delete_file;
    sqlite3_vfs_register(&faulty, true);
}

/* Registering any earlier would start SQLite before runledger has configured it. */
static void register_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local bool has_begun; /* registering looks for a VFS too */
    if (has_begun)
        return;
    has_begun = true;
    pthread_once(&once, register_vfs);
}

/* The writer's own VFS is laid over the one that it finds, perhaps before any file is opened. */
sqlite3_vfs *sqlite3_vfs_find(const char *zVfsName)
{
    register_once();
    __typeof__(sqlite3_vfs_find) *real_find = dlsym(RTLD_NEXT, "sqlite3_vfs_find");
    return real_find(zVfsName);
}

int sqlite3_open_v2(const char *filename, sqlite3 **ppDb, int flags, const char *zVfs)
{
    register_once();
    __typeof__(sqlite3_open_v2) *real_open = dlsym(RTLD_NEXT, "sqlite3_open_v2");
    const int result = real_open(filename, ppDb, flags, zVfs);
    if (result == SQLITE_OK)
        sqlite3_trace_v2(*ppDb, SQLITE_TRACE_STMT, trace_statement, NULL);
    return result;
}
