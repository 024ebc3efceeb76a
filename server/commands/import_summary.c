#include "server/commands/import_summary.h"

#include <inttypes.h>

#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void report_counts(const struct import *import, int64_t elapsed)
{
    const struct sink *sink = import->sink;
    const int64_t files = (int64_t)import->list.count + import->experiments.file_count,
                  clusters = (int64_t)sink->clusters.count;
    SCOPED(buffer) line = {0};
    buffer_printf(&line,
                  "imported %" PRId64 " event%s from %" PRId64 " file%s into %" PRId64
                  " cluster%s in %.1f s; %" PRId64 " rejected",
                  import->event_count, plural(import->event_count), files, plural(files), clusters,
                  plural(clusters), (double)elapsed / (double)SECOND, sink->rejected);
    if (sink->unparsed)
        buffer_printf(&line, "; %" PRId64 " of other types kept as unparsed", sink->unparsed);
    if (sink->expired)
        buffer_printf(&line, "; %" PRId64 " expired, as older than what was pruned", sink->expired);
    if (import->list.skipped)
        buffer_printf(&line, "; %zu other file%s skipped", import->list.skipped,
                      plural((int64_t)import->list.skipped));
    log_info("%s", buffer_text(&line));
    if (import->list.snapshot_count)
        log_info("added %" PRId64 " checkpoint%s from results folders", import->checkpoint_count,
                 plural(import->checkpoint_count));
    if (import->list.log_count && !sink->drops_log_text)
        log_info("added %" PRId64 " byte%s to %" PRId64 " log%s", import->logs.new_bytes,
                 plural(import->logs.new_bytes), import->logs.log_count,
                 plural(import->logs.log_count));
}

static bool has_cluster(const struct sink *sink, const char *id)
{
    for (const struct map_entry *cluster = sink->clusters.first; cluster; cluster = cluster->next)
        if (text_equal(cluster->key, id))
            return true;
    return false;
}

static bool is_name_of_another(struct sink *sink, const char *id)
{
    json_auto_t *named = NULL;
    struct error ignored;
    sink_list(sink, "/api/v1/clusters", "name", id, &named, &ignored);
    for (size_t i = 0; i < json_array_size(named); i++) {
        const char *other = json_string_value(json_member(json_array_get(named, i), "id"));
        if (other && !text_equal(other, id))
            return true;
    }
    return false;
}

/* Elsewhere "cluster" takes an id or a name, so it is easily given a name here. */
static void warn_if_meant_as_name(struct import *import)
{
    const char *id = import->options->cluster;
    if (!id || !import->sink->clusters.count)
        return;
    if (!has_cluster(import->sink, id))
        log_warning("--cluster %s was not used, since the events name their own clusters. To give "
                    "those a name, use --name %s",
                    id, id);
    else if (is_name_of_another(import->sink, id))
        log_warning("--cluster made '%s' a cluster's id, which hides the clusters that have that "
                    "name. To add to them, delete this cluster and import with --name %s",
                    id, id);
    else if (import->overrides_session && !text_starts_with(id, "session_"))
        log_warning("--cluster made '%s' a cluster's id in place of its session's, which hides any "
                    "cluster of that name. To name a cluster, use --name %s",
                    id, id);
}

void import_summarise(struct import *import, int64_t elapsed)
{
    warn_if_meant_as_name(import);
    report_counts(import, elapsed);
}
