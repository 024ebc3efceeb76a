/* A snapshot gives checkpoints that can be stored, or the reason why not. */
#include "tests/fuzz/fuzz.h"

#include "api/trainers/checkpoint_snapshot.h"
#include "store/model/progress/reporter.h"

void fuzz(const char *data, size_t size, struct arena *arena)
{
    struct checkpoint_snapshot snapshot;
    struct error err = {0};
    if (!checkpoint_snapshot_read(&(struct stream){data, size}, &snapshot, arena, &err)) {
        assert_string_not_equal(err.message, "");
        return;
    }
    for (size_t i = 0; i < snapshot.count; i++) {
        assert_string_not_equal(snapshot.items[i].folder, "");
        assert_true(snapshot.items[i].step >= NO_STEP && snapshot.items[i].step <= MAX_STEP);
    }
}
