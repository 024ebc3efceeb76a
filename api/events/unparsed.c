#include "api/events/unparsed.h"

#include "api/events/decoder.h"
#include "api/json/stored_secrets.h"
#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

bool unparsed_decode(const struct value *values, struct batch *batch)
{
    const struct value text = values[UNPARSED_TEXT], type = values[UNPARSED_SOURCE_TYPE];
    if (!text.size || !type.size || !text_starts_with(type.text, "EXPORT_DATASET_"))
        return false;
    SCOPED(buffer) bytes = {0};
    struct frame frame = {FORMAT_JSON, text.text, text.size};
    if (*text.text != '{' && base64_decode(&bytes, text.text, text.size))
        frame = (struct frame){FORMAT_PROTOBUF, bytes.data, bytes.size};
    SCOPED(decoder) decoder = {.sender.cluster = values[FIELD_CLUSTER].text};
    decoder_use_batch(&decoder, batch);
    return decoder_add_if_of_datasets(&decoder, &frame);
}

struct scrubber upgrade_scrubber(const struct kept_env *kept)
{
    struct scrubber scrubber = secrets_scrubber(kept);
    scrubber.decode = unparsed_decode;
    return scrubber;
}
