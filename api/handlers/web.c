/* The dashboard's files, which the build embeds from api/web/. */
#include "api/handlers/handlers.h"
#include "store/base/embedded.h"
#include "store/base/text.h"

extern const struct embedded_folder web_files;

#define ONLY_OUR_OWN                                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "         \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'"

bool get_web_file(struct call *call, struct error *err)
{
    const char *name = call->id ? call->id : "index.html";
    for (size_t i = 0; i < web_files.count; i++) {
        const struct embedded_file *file = &web_files.files[i];
        if (text_equal(file->name, name)) {
            buffer_append(&call->response.body, file->data, file->size);
            call->response.content_type = content_type_of(name);
            call_add_header(call, "Content-Security-Policy", ONLY_OUR_OWN);
            call_add_header(call, "Referrer-Policy", "no-referrer");
            return true;
        }
    }
    return error_set(err, ERROR_NOT_FOUND, "the dashboard has no file %.200s", name);
}
