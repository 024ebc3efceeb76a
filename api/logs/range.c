#include "api/logs/range.h"

#include <inttypes.h>
#include <strings.h>

#include "store/base/text.h"

#define UNIT "bytes="

/* -1 if there is none. One that is too large for us is past any end. */
static int64_t scan_number(const char **text, struct arena *arena)
{
    const size_t digits = strspn(*text, "0123456789");
    int64_t number = -1;
    if (digits && !text_to_int(arena_copy(arena, *text, digits), &number))
        number = INT64_MAX;
    *text += digits;
    return number;
}

bool range_answer(struct call *call, int64_t size, struct byte_range *range, struct error *err)
{
    const char *text = request_header(&call->request, "Range");
    *range = (struct byte_range){0, size};
    call_add_header(call, "Accept-Ranges", "bytes");
    /* We give no validator, so no If-Range can match. */
    if (!text || strncasecmp(text, UNIT, strlen(UNIT)) != 0 ||
        request_header(&call->request, "If-Range"))
        return true;
    text += strlen(UNIT);
    const int64_t first = scan_number(&text, &call->arena);
    if (*text != '-')
        return true;
    text++;
    const int64_t last = scan_number(&text, &call->arena);
    if (*text || (first < 0 && last < 0) || (last >= 0 && last < first))
        return true;

    range->offset = first < 0 ? size - MIN(last, size) : first;
    if (range->offset >= size) {
        call->unsatisfied_range = arena_printf(&call->arena, "bytes */%" PRId64, size);
        return error_set(err, ERROR_OUT_OF_RANGE, "Range: there are only %" PRId64 " bytes", size);
    }
    const int64_t end = first < 0 || last < 0 || last >= size ? size : last + 1;
    range->size = end - range->offset;
    call->response.status = 206;
    call_add_header(call, "Content-Range",
                    arena_printf(&call->arena, "bytes %" PRId64 "-%" PRId64 "/%" PRId64,
                                 range->offset, end - 1, size));
    return true;
}
