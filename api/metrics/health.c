#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "api/metrics/exposition.h"
#include "api/metrics/families.h"
#include "api/metrics/request_times.h"
#include "store/base/timestamp.h"

/* The numbers of the fields of /proc/self/stat, as proc(5) has them. */
enum {
    STAT_STATE = 3,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_VIRTUAL_SIZE,
    STAT_RESIDENT_PAGES,
    STAT_END
};

static bool read_stat(double fields[STAT_END])
{
    char text[1024] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    const bool was_read = fgets(text, sizeof text, file);
    fclose(file);
    char *next = was_read ? strrchr(text, ')') : NULL; /* the name before it may hold anything */
    for (int i = STAT_STATE; next && i < STAT_END; i++) {
        next = strchr(next + 1, ' ');
        fields[i] = next ? strtod(next, NULL) : 0;
    }
    return next;
}

static double count_open_files(void)
{
    DIR *listing = opendir("/proc/self/fd");
    double count = -1; /* this listing is one */
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    if (listing)
        closedir(listing);
    return MAX(count, 0);
}

static double boot_time(void)
{
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    const int64_t whole_seconds = (time_now() - (up.tv_sec * SECOND + up.tv_nsec)) / SECOND;
    return (double)whole_seconds;
}

static void write_process(struct buffer *out)
{
    const double ticks = (double)sysconf(_SC_CLK_TCK), page = (double)sysconf(_SC_PAGESIZE);
    double stat[STAT_END] = {0};
    struct rlimit files = {0};
    if (!read_stat(stat) || getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    single_write(out, "process_cpu_seconds_total", "counter", "CPU time used.",
                 (stat[STAT_USER_TIME] + stat[STAT_SYSTEM_TIME]) / ticks);
    single_write(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                 stat[STAT_RESIDENT_PAGES] * page);
    single_write(out, "process_virtual_memory_bytes", "gauge", "Virtual memory.",
                 stat[STAT_VIRTUAL_SIZE]);
    single_write(out, "process_threads", "gauge", "Threads.", stat[STAT_THREADS]);
    single_write(out, "process_open_fds", "gauge", "Open descriptors.", count_open_files());
    single_write(out, "process_max_fds", "gauge", "The limit on open descriptors.",
                 (double)files.rlim_cur);
    single_write(out, "process_start_time_seconds", "gauge",
                 "When the process started, since 1970.",
                 boot_time() + stat[STAT_START_TIME] / ticks);
}

static void write_disk_use(const struct disk_use *disk, struct buffer *out)
{
    single_write(out, "runledger_database_size_bytes", "gauge", "Size of the database and its log.",
                 (double)disk->database);
    single_write(out, "runledger_disk_available_bytes", "gauge",
                 "Free space on the database's disk.", (double)disk->available);
    single_write(out, "runledger_disk_size_bytes", "gauge", "Size of the database's disk.",
                 (double)disk->capacity);
}

void write_health_metrics(const struct api *api, struct buffer *out)
{
    static const char commit_times[] = "runledger_commit_duration_seconds",
                      build[] = "runledger_build_info";
    struct store_figures figures;
    store_read_figures(api->store, &figures);
    const struct write_figures *writes = &figures.writes;
    single_write(out, "runledger_events_accepted_total", "counter",
                 "Events made durable, from any feed.", (double)writes->accepted);
    single_write(out, "runledger_events_rejected_total", "counter",
                 "Events that could not be read.", (double)writes->rejected);
    single_write(out, "runledger_events_expired_total", "counter",
                 "Accepted events that were left out, as older than what was pruned.",
                 (double)writes->expired);
    single_write(out, "runledger_commit_failures_total", "counter", "Transactions that failed.",
                 (double)writes->failed_commits);
    single_write(out, "runledger_write_queue_depth", "gauge",
                 "Writes that wait for the next transaction.", (double)writes->waiting);
    family_begin(out, commit_times, "histogram",
                 "Time from a transaction's start until it is durable.");
    histogram_write(out, commit_times, NULL, 0, &writes->commit_times);
    request_times_write(api->timings, out);

    if (!store_is_shared(api->store))
        write_disk_use(&figures.disk, out);
    write_process(out);
    family_begin(out, build, "gauge", "Always 1; its label has the version.");
    sample_write(out, build, &(struct pair){"version", RUNLEDGER_VERSION}, 1, 1);
}
