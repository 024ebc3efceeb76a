/* Any log is read to its end, and each report in it has a place in a series. */
#include "tests/fuzz/fuzz.h"

#include "api/trainers/ray_report.h"
#include "store/base/text.h"
#include "store/model/progress/point.h"

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const char *at = data;
    for (struct ray_report report; ray_report_next(&at, data + size, &report, arena);) {
        assert_true(point_is_valid(&(struct point){report.step, report.time}));
        assert_true(report.checkpoint ? text_is_clean(report.checkpoint, strlen(report.checkpoint))
                                      : !report.world_rank);
    }
    assert_ptr_equal(at, data + size);
}
