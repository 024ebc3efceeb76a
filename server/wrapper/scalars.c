#include "server/wrapper/scalars.h"

#include "store/base/timestamp.h"

/* Listing a large folder may take a twentieth of the time. */
#define SHORTEST_PAUSE (500 * MILLISECOND)
enum { PAUSE_PER_LISTING = 20, MAX_REQUEST_SIZE = 1 << 20 };

void scalars_watch(struct scalars *scalars, const char *folder)
{
    *scalars = (struct scalars){{folder, "runledger: "}, .request_size = MAX_REQUEST_SIZE};
    tensorboard_folder_pass_over(&scalars->folder);
}

static void read_more(struct scalars *scalars, const struct run_api *api, bool has_exited)
{
    struct tensorboard_folder *folder = &scalars->folder;
    const int64_t now = time_monotonic();
    if (!tensorboard_folder_has_more(folder) &&
        (has_exited ? !scalars->has_listed_last : now >= scalars->next_listing)) {
        tensorboard_folder_list(folder);
        scalars->next_listing =
            now + MAX(SHORTEST_PAUSE, PAUSE_PER_LISTING * (time_monotonic() - now));
        scalars->has_listed_last = has_exited;
    }
    SCOPED(gathered_points) points = {0};
    tensorboard_folder_read(folder, &points);
    scalars->events.size = scalars->sent = 0;
    gathered_points_write(
        &points, &(struct reporter){REPORTED_RUNS_CLUSTER, api->run.id, api->run.attempt_id},
        &scalars->events);
}

bool scalars_send(struct scalars *scalars, struct run_api *api, bool has_exited)
{
    if (scalars->folder.path && scalars->sent == scalars->events.size)
        read_more(scalars, api, has_exited);
    while (scalars->sent < scalars->events.size) {
        const char *events = scalars->events.data + scalars->sent;
        const size_t left = scalars->events.size - scalars->sent;
        const char *first_end = memchr(events, '\n', left);
        const char *last_end = memrchr(events, '\n', MIN(left, scalars->request_size));
        const size_t size = (size_t)((last_end ? last_end : first_end) + 1 - events);
        if (run_api_send_events(api, events, size)) {
            scalars->sent += size;
        } else if (api->err.kind != ERROR_TOO_LARGE) {
            return false;
        } else if (events + size > first_end + 1) {
            scalars->request_size = size / 2;
        } else {
            scalars->sent += size;
            scalars->has_left_out = true;
        }
    }
    return true;
}

bool scalars_are_waiting(const struct scalars *scalars, bool has_exited)
{
    return scalars->sent < scalars->events.size || tensorboard_folder_has_more(&scalars->folder) ||
           (scalars->folder.path && has_exited && !scalars->has_listed_last);
}

void scalars_release(struct scalars *scalars)
{
    tensorboard_folder_release(&scalars->folder);
    buffer_release(&scalars->events);
}
