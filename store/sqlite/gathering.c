/* A layer under SQLite that gathers its writes to the log.
 *
 * SQLite makes two system calls for each page that it appends, and a commit has hundreds of pages.
 * Here they wait in memory until the file is used in any other way. Every commit syncs the log
 * before it shows its pages to readers, so nothing is visible or acknowledged before it is written,
 * and a write that fails is reported by that sync. */
#include <pthread.h>

#include "store/base/buffer.h"
#include "store/sqlite/connection.h"

/* The system's layer takes less than 128 KiB at once. */
enum { MAX_GATHERED = 124 << 10 };

struct gathering_log {
    sqlite3_file base;
    sqlite3_int64 offset; /* of what is gathered */
    struct buffer gathered;
    sqlite3_file system[];
};

static sqlite3_vfs *system_vfs;

static sqlite3_file *system_file(sqlite3_file *file)
{
    return ((struct gathering_log *)file)->system;
}

#define PASS_ON(method, file, ...) \
    system_file(file)->pMethods->method(system_file(file), ##__VA_ARGS__)

static int flush(sqlite3_file *file)
{
    struct gathering_log *log = (struct gathering_log *)file;
    const int size = (int)log->gathered.size;
    log->gathered.size = 0;
    return size ? PASS_ON(xWrite, file, log->gathered.data, size, log->offset) : SQLITE_OK;
}

static int log_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct gathering_log *log = (struct gathering_log *)file;
    const bool goes_on = offset == log->offset + (sqlite3_int64)log->gathered.size &&
                         log->gathered.size + (size_t)size <= MAX_GATHERED;
    const int result = goes_on ? SQLITE_OK : flush(file);
    if (result != SQLITE_OK)
        return result;
    if (!log->gathered.size)
        log->offset = offset;
    buffer_append(&log->gathered, bytes, (size_t)size);
    return SQLITE_OK;
}

static int log_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    const int result = flush(file);
    return result != SQLITE_OK ? result : PASS_ON(xRead, file, bytes, size, offset);
}

static int log_sync(sqlite3_file *file, int flags)
{
    const int result = flush(file);
    return result != SQLITE_OK ? result : PASS_ON(xSync, file, flags);
}

static int log_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    const int result = flush(file);
    return result != SQLITE_OK ? result : PASS_ON(xTruncate, file, size);
}

static int log_size(sqlite3_file *file, sqlite3_int64 *size)
{
    const int result = flush(file);
    return result != SQLITE_OK ? result : PASS_ON(xFileSize, file, size);
}

/* Whatever is still gathered was never committed. */
static int log_close(sqlite3_file *file)
{
    buffer_release(&((struct gathering_log *)file)->gathered);
    return PASS_ON(xClose, file);
}

static int log_control(sqlite3_file *file, int operation, void *argument)
{
    return PASS_ON(xFileControl, file, operation, argument);
}

static int log_sector_size(sqlite3_file *file)
{
    return PASS_ON(xSectorSize, file);
}

static int log_characteristics(sqlite3_file *file)
{
    return PASS_ON(xDeviceCharacteristics, file);
}

/* Locks and shared memory belong to the database's file, not to its log. */
static const sqlite3_io_methods log_methods = {
    .iVersion = 1,
    .xClose = log_close,
    .xRead = log_read,
    .xWrite = log_write,
    .xTruncate = log_truncate,
    .xSync = log_sync,
    .xFileSize = log_size,
    .xFileControl = log_control,
    .xSectorSize = log_sector_size,
    .xDeviceCharacteristics = log_characteristics,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *given_flags)
{
    if (!(flags & SQLITE_OPEN_WAL))
        return system_vfs->xOpen(system_vfs, name, file, flags, given_flags);
    *(struct gathering_log *)file = (struct gathering_log){0};
    const int result = system_vfs->xOpen(system_vfs, name, system_file(file), flags, given_flags);
    file->pMethods = system_file(file)->pMethods ? &log_methods : NULL;
    return result;
}

static sqlite3_vfs gathering_vfs;

static void register_vfs(void)
{
    system_vfs = heap_check(sqlite3_vfs_find(NULL));
    gathering_vfs = *system_vfs;
    gathering_vfs.zName = "gathering";
    gathering_vfs.szOsFile += (int)sizeof(struct gathering_log);
    gathering_vfs.xOpen = open_file;
    sqlite3_vfs_register(&gathering_vfs, false);
}

const char *sqlite_gathering_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return gathering_vfs.zName;
}
