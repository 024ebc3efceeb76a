#include <inttypes.h>
#include <stdlib.h>

#include "api/events/unparsed.h"
#include "server/commands/command.h"
#include "store/admin/check.h"
#include "store/base/log.h"
#include "store/base/text.h"

static void print_fault(void *faults, const char *fault)
{
    SCOPED(buffer) line = {0};
    text_put_printable(&line, fault, strlen(fault));
    puts(buffer_text(&line));
    ++*(int64_t *)faults;
}

static int check(const struct options *options)
{
    struct error err;
    int64_t faults = 0, records = 0;
    const struct scrubber scrubber = upgrade_scrubber(NULL);
    if (!check_database(options->db, &scrubber, print_fault, &faults, &records, &err))
        return command_fail(&err);
    if (faults) {
        log_error("the database is damaged: %" PRId64 " fault%s", faults, faults == 1 ? "" : "s");
        return EXIT_FAILURE;
    }
    printf("ok: %" PRId64 " rows read, and the counters agree\n", records);
    return EXIT_SUCCESS;
}

const struct command check_command = {
    .name = "check",
    .summary = "Verify the database, and its counters against a recount",
    .options = "db log-store s3-endpoint log-level ",
    .notes = "  It reads everything, also while a server has the database open, and changes\n"
             "  nothing. It verifies SQLite's structures, that each record's history can be\n"
             "  read, and the objects in a log store. It prints each fault, and exits with 1 if\n"
             "  there is one. PostgreSQL's own structures are left to pg_amcheck.\n"
             "\n"
             "  Of a database of an older release it reads an upgraded copy, as export,\n"
             "  prune --dry-run and migrate do. That needs as much room in $TMPDIR, or /var/tmp,\n"
             "  and goes at exit.\n",
    .examples = "  runledger check --db monday.db\n",
    .run = check,
};
