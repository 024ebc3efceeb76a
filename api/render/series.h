/* Series as JSON or CSV, a part at a time. */
#pragma once

#include "store/base/json_writer.h"
#include "store/model/progress/point.h"
#include "store/model/record.h"

/* All zeroes but its two flags is its start. Each call may be given another buffer. */
struct series_output {
    bool is_csv, is_of_trials;
    struct jw json;
};

void series_output_begin(struct series_output *output, struct buffer *out);
void series_output_end(struct series_output *output, struct buffer *out);

/* Between these two, points may be written any number of times. */
void series_item_begin(struct series_output *output, const struct record *series,
                       struct buffer *out);
void series_item_end(struct series_output *output, int64_t count, struct buffer *out);

void series_write_points(struct series_output *output, const struct record *series,
                         struct points points, struct buffer *out);
