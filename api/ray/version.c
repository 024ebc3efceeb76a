#include "api/ray/dialect.h"

/* Only a poll tells the version, and Ray's job client refuses a server without one from 2.0 on. */
#define UNKNOWN_VERSION "2.0.0+unknown"
#define JOBS_API_VERSION "4"

static bool find_cluster(struct ray *ray, const struct record **cluster, const char **version,
                         struct error *err)
{
    if (!select_exactly(ray->db, &cluster_kind, ray->cluster, ray->cluster, cluster, ray->arena,
                        err))
        return false;
    *version = value_or((*cluster)->values[CLUSTER_RAY_VERSION], value_text(UNKNOWN_VERSION)).text;
    return true;
}

bool get_ray_version(struct ray *ray, struct error *err)
{
    const struct record *cluster;
    const char *version;
    if (!find_cluster(ray, &cluster, &version, err))
        return false;
    jw_begin_object(ray->out);
    jw_string(jw_key(ray->out, "version"), JOBS_API_VERSION);
    jw_string(jw_key(ray->out, "ray_version"), version);
    jw_string(jw_key(ray->out, "ray_commit"), record_text(cluster, CLUSTER_RAY_COMMIT));
    jw_string(jw_key(ray->out, "session_name"), ray->cluster);
    jw_end_object(ray->out);
    return true;
}

bool get_cluster_metadata(struct ray *ray, struct error *err)
{
    const struct record *cluster;
    const char *version;
    if (!find_cluster(ray, &cluster, &version, err))
        return false;
    envelope_begin(ray->out, true, "");
    jw_string(jw_key(ray->out, "rayVersion"), version);
    envelope_end(ray->out);
    return true;
}
