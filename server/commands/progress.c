#include "server/commands/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "store/base/timestamp.h"

#define CLEAR_LINE "\033[K"

enum { BAR_WIDTH = 24 };

struct progress progress_start(uint64_t total, const char *unit)
{
    return (struct progress){isatty(STDERR_FILENO), total, unit};
}

void progress_update(struct progress *progress, uint64_t done, int64_t count)
{
    if (!progress->is_shown || time_monotonic() < progress->next_draw)
        return;
    progress->next_draw = time_monotonic() + 100 * MILLISECOND;

    SCOPED(buffer) line = {0};
    if (progress->total) {
        const uint64_t percent = MIN(100 * done / progress->total, 100);
        buffer_put(&line, '[');
        for (uint64_t i = 0; i < BAR_WIDTH; i++)
            buffer_put(&line, i < percent * BAR_WIDTH / 100 ? '#' : '.');
        buffer_printf(&line, "] %3" PRIu64 "%%  ", percent);
    }
    /* The cursor goes back to the margin, so that a message simply writes over the bar. */
    fprintf(stderr, "%s%" PRId64 " %s" CLEAR_LINE "\r", buffer_text(&line), count, progress->unit);
}

void progress_release(struct progress *progress)
{
    if (progress->is_shown)
        fputs(CLEAR_LINE, stderr);
    progress->is_shown = false;
}
