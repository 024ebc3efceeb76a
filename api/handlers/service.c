#include "api/handlers/handlers.h"
#include "store/base/embedded.h"

extern const struct embedded_folder openapi_files;

static bool answer_status(struct call *call, const char *status)
{
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_string(jw_key(&out, "status"), status);
    jw_end_object(&out);
    return true;
}

bool get_health(struct call *call, struct error *err)
{
    return answer_status(call, "ok");
}

bool get_readiness(struct call *call, struct error *err)
{
    return store_check_health(call->api->store, err) && answer_status(call, "ready");
}

bool get_version(struct call *call, struct error *err)
{
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_string(jw_key(&out, "name"), "runledger");
    jw_string(jw_key(&out, "version"), RUNLEDGER_VERSION);
    jw_string(jw_key(&out, "api"), "v1");
    jw_int(jw_key(&out, "schema"), (int64_t)store_schema_version());
    jw_bool(jw_key(&out, "ray_ui"), call->api->ray_ui);
    jw_end_object(&out);
    return true;
}

bool get_openapi(struct call *call, struct error *err)
{
    const struct embedded_file *file = &openapi_files.files[0];
    buffer_append(call_json(call).out, file->data, file->size);
    return true;
}
