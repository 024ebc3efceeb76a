#include <stdlib.h>

#include "server/commands/command.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/db/db.h"

static int backup(const struct options *options)
{
    struct error err;
    if (options->paths.count != 1 || text_equal(options->paths.items[0], "-")) {
        error_format(&err, ERROR_INVALID, "backup needs the name of one file to create");
        return command_misused("backup", &err);
    }
    if (!db_backup(options->db, options->paths.items[0], &err))
        return command_fail(&err);
    log_info("wrote %s", options->paths.items[0]);
    return EXIT_SUCCESS;
}

const struct command backup_command = {
    .name = "backup",
    .summary = "Copy the database, even while it is being served",
    .operands = "FILE",
    .options = "db log-level ",
    .notes = "  The copy is compacted, and is of one instant. FILE gets its name only once it is\n"
             "  whole and on disk, and only its owner can read it. An existing file is never\n"
             "  replaced. A database of an older release is copied with its old schema.\n",
    .examples = "  runledger backup --db /var/lib/runledger/runledger.db monday.db\n",
    .run = backup,
};
