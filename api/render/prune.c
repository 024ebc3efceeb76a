#include "api/render/prune.h"

void render_prune(struct jw out, const struct prune *prune)
{
    jw_begin_object(&out);
    jw_bool(jw_key(&out, "dry_run"), prune->is_dry_run);
    jw_int(jw_key(&out, "total"), prune_total(prune));
    jw_begin_object(jw_key(&out, "by_kind"));
    for (size_t k = 0; k < kind_count; k++)
        if (prune_shows(all_kinds[k]) && prune->progress.removed[k])
            jw_int(jw_key(&out, all_kinds[k]->name), prune->progress.removed[k]);
    jw_end_object(&out);
    jw_end_object(&out);
}
