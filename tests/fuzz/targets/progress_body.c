/* A body of metrics or of a checkpoint is refused with a reason, or gives what the store can hold.
 */
#include "tests/fuzz/fuzz.h"

#include "api/json/json.h"
#include "api/train/progress_body.h"
#include "store/base/text.h"
#include "store/model/members.h"

static void take_as_metrics(const char *data, size_t size)
{
    SCOPED(batch) batch = {0};
    struct error err = {0};
    if (!metrics_body_parse(data, size, time_at(NOW), &batch, &err)) {
        assert_true(err.kind && *err.message && *err.message != ':');
        return;
    }
    for (size_t i = 0; i < batch.point_piece_count; i++) {
        const struct point_piece *piece = &batch.point_pieces[i];
        assert_in_range(strlen(piece->name), 1, MAX_NAME_SIZE);
        assert_true(text_is_clean(piece->name, strlen(piece->name)));
        for (size_t k = 0; k < piece->points.count; k++)
            assert_true(point_is_valid(&piece->points.items[k]));
    }
}

static void take_as_checkpoint(const char *data, size_t size, struct arena *arena)
{
    struct posted_checkpoint posted;
    struct error err;
    if (!checkpoint_body_parse(data, size, time_at(NOW), &posted, arena, &err) ||
        !posted.checkpoint.metrics)
        return;
    const struct value text = value_text(posted.checkpoint.metrics);
    json_auto_t *metrics = json_loads(text.text, JSON_REJECT_DUPLICATES, NULL);
    const char *name;
    json_t *value;
    assert_true(json_is_object(metrics));
    json_object_foreach (metrics, name, value)
        assert_true(member_find(text, "", name).size);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    take_as_metrics(data, size);
    take_as_checkpoint(data, size, arena);
    member_key(member_find(value_bytes(data, size), "metrics", "a.b"), arena);
}
