/* Keeping the log short, and staying usable on a full disk.
 *
 * Even a deletion is first written to the log, and the log can only be reused once its pages fit in
 * the database. So the database file is grown before each commit that needs it, never by a
 * checkpoint, and only while some space is held back in the lock file. When the disk fills, that
 * reserve goes to the log, and to pruning. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/base/timestamp.h"
#include "store/sqlite/connection.h"

enum { RESERVE = 8 << 20, GROWTH = 256 << 10 };

/* Rarer checkpoints write hot pages less often, so a log that fills in a moment may grow longer. */
enum { CHECKPOINT_BYTES = 64 << 20, LONGER_IN_A_BURST = 3 };
#define BURST (2 * SECOND)

/* Readers that always overlap keep the log from starting over, so a long log waits for them; but
 * only once for each spell of that, since a backup can outlast any wait. */
int sqlite_checkpoint(void *context, sqlite3 *handle, const char *schema, int pages)
{
    struct sqlite *self = context;
    const int64_t now = time_monotonic();
    if (pages < self->log_pages || !self->log_pages)
        self->log_began = now;
    self->log_pages = pages;
    const int stretch = (int)(CHECKPOINT_BYTES / self->page_size);
    const bool is_due = pages >= stretch * (now - self->log_began < BURST ? LONGER_IN_A_BURST : 1);
    const bool waits = is_due && pages >= 2 * stretch && pages >= self->next_wait;
    if (waits || pages < stretch)
        self->next_wait = pages + stretch;
    if (is_due)
        sqlite3_wal_checkpoint_v2(handle, schema,
                                  waits ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE,
                                  NULL, NULL);
    return SQLITE_OK;
}

bool sqlite_take_reserve(struct sqlite *self)
{
    struct stat file;
    if (fstat(self->lock_file, &file) == 0 && file.st_size >= RESERVE)
        return true;
    if (posix_fallocate(self->lock_file, 0, RESERVE) == 0)
        return true;
    sqlite_give_up_reserve(self); /* whatever part of it there was room for */
    return false;
}

void sqlite_give_up_reserve(struct sqlite *self)
{
    if (ftruncate(self->lock_file, 0) != 0)
        return; /* the write that wanted the space will say that the disk is full */
}

/* SQLite's own way, by SQLITE_FCNTL_SIZE_HINT, makes a system call for each block. */
static bool grow(struct sqlite *self, sqlite3_file *file, int64_t size, int64_t needed,
                 struct error *err)
{
    static char zeroes[64 << 10];
    /* A checkpoint then cuts the file no shorter than we made it. */
    sqlite3_file_control(self->handle, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){GROWTH});
    const int64_t goal = (needed + GROWTH - 1) / GROWTH * GROWTH;
    int result = self->db.uses_reserve || sqlite_take_reserve(self) ? SQLITE_OK : SQLITE_FULL;
    for (; result == SQLITE_OK && size < goal; size += sizeof zeroes)
        result = file->pMethods->xWrite(file, zeroes, (int)MIN((int64_t)sizeof zeroes, goal - size),
                                        size);
    if (result == SQLITE_IOERR_WRITE && (errno == EDQUOT || errno == EFBIG))
        result = SQLITE_FULL;
    return result == SQLITE_OK || sqlite_fail(self, result, err);
}

bool sqlite_secure_space(struct sqlite *self, int64_t spare, struct error *err)
{
    sqlite3_file *file;
    sqlite3_int64 size;
    int64_t pages = 0;
    if (!db_get_int(&self->db, "PRAGMA page_count", NO_ARGS, &pages, err))
        return false;
    sqlite3_file_control(self->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    const int result = file->pMethods->xFileSize(file, &size);
    if (result != SQLITE_OK)
        return sqlite_fail(self, result, err);
    const int64_t needed = pages * self->page_size + spare;
    return needed <= size || grow(self, file, size, needed, err);
}

bool sqlite_recover(struct db *db, const struct error *failure)
{
    struct sqlite *self = sqlite_of(db);
    if (failure->kind != ERROR_FULL)
        return false;
    sqlite_give_up_reserve(self);
    sqlite3_wal_checkpoint_v2(self->handle, "main", SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    return true;
}

/* Writing works if there is room for some new records, in the file's free pages or on the disk. */
bool sqlite_probe(struct db *db, struct error *err)
{
    struct sqlite *self = sqlite_of(db);
    int64_t free_pages = 0;
    return db_get_int(db, "PRAGMA freelist_count", NO_ARGS, &free_pages, err) &&
           sqlite_secure_space(self, MAX(GROWTH - free_pages * self->page_size, 0), err) &&
           sqlite_migrate_to(db, (int64_t)db_latest_version(), "", err);
}

struct disk_use sqlite_disk_use(const char *path)
{
    SCOPED(arena) arena = {0};
    struct disk_use use = {0};
    struct stat file;
    struct statvfs disk;
    if (stat(path, &file) == 0)
        use.database += file.st_size;
    if (stat(arena_printf(&arena, "%s-wal", path), &file) == 0)
        use.database += file.st_size;
    if (statvfs(path, &disk) == 0) {
        use.available = (int64_t)(disk.f_bavail * disk.f_frsize);
        use.capacity = (int64_t)(disk.f_blocks * disk.f_frsize);
    }
    return use;
}
