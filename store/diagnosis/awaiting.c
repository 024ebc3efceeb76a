#include "store/diagnosis/awaiting.h"

#include <time.h>

#include "store/base/timestamp.h"
#include "store/db/db.h"

#define PATIENCE (2 * SECOND)
#define FIRST_PAUSE MILLISECOND
#define LONGEST_PAUSE (16 * MILLISECOND)

/* An attempt's diagnosis queues its run's, and that its job's. Failures that never stop coming must
 * not hold a reader for longer. */
enum { MOST_ROUNDS = 4 };

/* When the oldest and the newest of the pending diagnoses are due; both 0 if there are none. */
static bool find_pending(struct db *db, int64_t *oldest, int64_t *newest, struct error *err)
{
    static const char sql[] = "SELECT (SELECT min(due) FROM pending_diagnoses),"
                              " (SELECT max(due) FROM pending_diagnoses)";
    SCOPED(stmt) row = stmt_start(db, sql, NO_ARGS);
    *oldest = *newest = 0;
    while (stmt_next(&row)) {
        *oldest = stmt_value(&row, 0).integer;
        *newest = stmt_value(&row, 1).integer;
    }
    return stmt_finish(&row, err);
}

bool snapshot_take_diagnosed(struct snapshot *snapshot, struct store *store, sem_t *diagnoser,
                             struct error *err)
{
    const int64_t deadline = time_monotonic() + PATIENCE;
    int64_t oldest, newest, awaited = 0, pause = FIRST_PAUSE;
    for (int rounds = 0;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        if (!snapshot_take(snapshot, store, err) ||
            !find_pending(snapshot->db, &oldest, &newest, err))
            return false;
        if (oldest > awaited) {
            awaited = newest;
            rounds++;
        }
        const int64_t lateness = store_now(store) - oldest, left = deadline - time_monotonic();
        if (!oldest || rounds > MOST_ROUNDS || lateness > PATIENCE || left <= MAX(-lateness, 0))
            return true;
        snapshot_release(snapshot);
        sem_post(diagnoser);
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
}
