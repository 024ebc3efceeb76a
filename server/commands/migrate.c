#include <inttypes.h>
#include <stdlib.h>

#include "api/events/unparsed.h"
#include "server/commands/command.h"
#include "server/commands/progress.h"
#include "store/admin/copy.h"
#include "store/base/log.h"
#include "store/base/text.h"

struct display {
    struct progress bar;
    int64_t tenths_logged;
};

/* A bar for a terminal, and otherwise a line for each tenth. */
static void show_progress(void *context, int64_t done, int64_t total)
{
    struct display *display = context;
    display->bar.total = (uint64_t)total;
    progress_update(&display->bar, (uint64_t)done, done);
    const int64_t tenths = done * 10 / MAX(total, 1);
    if (!display->bar.is_shown && tenths > display->tenths_logged)
        log_info("%" PRId64 "%% of %" PRId64 " rows", tenths * 10, total);
    display->tenths_logged = tenths;
}

static int run(const struct options *options)
{
    struct error err;
    if (!options->from || !options->to || text_equal(options->from, options->to)) {
        error_format(&err, ERROR_INVALID, "migrate needs two databases, --from and --to");
        return command_misused("migrate", &err);
    }
    struct display display = {progress_start(0, "rows")};
    struct copy copy = {options->from, options->to, show_progress, &display,
                        upgrade_scrubber(NULL)};
    const bool ok = copy_run(&copy, &err);
    progress_release(&display.bar);
    if (!ok)
        return command_fail(&err);
    log_info("%s %" PRId64 " rows; each table's count and contents match",
             copy.was_there ? "the target already had all" : "copied", copy.rows);
    return EXIT_SUCCESS;
}

const struct command migrate_command = {
    .name = "migrate",
    .summary = "Copy everything from SQLite to PostgreSQL, or back",
    .options = "from to log-level ",
    .notes = "  Stop the server first. Every table is copied in one transaction, and its count\n"
             "  and contents are compared before that commits. If it is interrupted, the target\n"
             "  stays empty, and you run it again. The source is not changed, and a target that\n"
             "  holds other data is refused. Page tokens, the ids of changes, bookmarks and\n"
             "  watermarks all stay good.\n"
             "\n"
             "  A postgres:// URL takes libpq's options, such as sslmode=verify-full or several\n"
             "  hosts, and its password is never logged. The database must be UTF8, in any\n"
             "  locale. A schema that holds another program's tables is refused: to share a\n"
             "  database, create a schema and add ?options=-csearch_path%3DNAME. A pooler in\n"
             "  transaction mode would lose locks and prepared statements, so a command that\n"
             "  writes checks for one, and exits with 1.\n",
    .examples = "  runledger migrate --from runledger.db --to postgres://runledger@db/runledger\n",
    .run = run,
};
