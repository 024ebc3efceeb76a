#include "api/metrics/request_times.h"

#include "api/metrics/exposition.h"

void request_times_add(struct request_times *times, const struct route *route, int64_t duration)
{
    if (!times)
        return;
    pthread_mutex_lock(&times->mutex);
    size_t i = 0;
    while (i < times->count && times->routes[i].route != route)
        i++;
    if (i < MAX_TIMED_ROUTES) {
        times->count = MAX(times->count, i + 1);
        times->routes[i].route = route;
        histogram_add(&times->routes[i].times, duration);
    }
    pthread_mutex_unlock(&times->mutex);
}

void request_times_write(struct request_times *times, struct buffer *out)
{
    static const char name[] = "runledger_http_request_duration_seconds";
    if (!times)
        return;
    family_begin(out, name, "histogram",
                 "Time from a request's headers to the start of its reply.");
    pthread_mutex_lock(&times->mutex);
    for (size_t i = 0; i < times->count; i++) {
        const struct route *route = times->routes[i].route;
        const struct pair labels[] = {{"method", route ? route->method : "any"},
                                      {"route", route ? route->pattern : "none"}};
        histogram_write(out, name, SLICE(labels), &times->routes[i].times);
    }
    pthread_mutex_unlock(&times->mutex);
}
