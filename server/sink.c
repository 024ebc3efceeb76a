#include "server/sink.h"

#include <inttypes.h>

#include "store/base/log.h"

void sink_close(struct sink *sink)
{
    if (!sink)
        return;
    arena_release(&sink->arena);
    sink->type->close(sink);
}

void sink_note_rejection(struct sink *sink, const char *source, int64_t line, const char *why)
{
    sink->rejected++;
    log_warning("%s: line %" PRId64 ": %s", source, line, why);
}

void sink_note_cluster(struct sink *sink, const char *cluster)
{
    map_entry(&sink->clusters, &sink->arena, cluster, strlen(cluster));
}

bool sink_lacks_cluster(struct error *err)
{
    return error_invalid(err, "its events name no cluster, and it is in no session_* folder: say "
                              "which cluster with --cluster ID");
}
