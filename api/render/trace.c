#include "api/render/trace.h"

static void begin_naming(struct jw *out, const char *what, int64_t pid, const char *name)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "name"), what);
    jw_string(jw_key(out, "ph"), "M");
    jw_begin_object(jw_key(out, "args"));
    jw_string(jw_key(out, "name"), name);
    jw_end_object(out);
    jw_int(jw_key(out, "pid"), pid);
}

void trace_name_process(struct jw *out, int64_t pid, const char *name)
{
    begin_naming(out, "process_name", pid, name);
    jw_null(jw_key(out, "tid"));
    jw_end_object(out);
}

void trace_name_thread(struct jw *out, int64_t pid, int64_t tid, const char *name)
{
    begin_naming(out, "thread_name", pid, name);
    jw_int(jw_key(out, "tid"), tid);
    jw_end_object(out);
}
