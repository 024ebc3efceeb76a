/* What both directions of the mapping share. */
#include "api/proto/mapping.h"

#include "store/base/text.h"
#include "train.pb-c.h"

enum { FIRST_FOREIGN_NUMBER = 1 << 30 };

void mapping_reset(struct mapping *mapping)
{
    mapping->foreign_names = NULL;
    mapping->foreign_count = 0;
}

void mapping_release(struct mapping *mapping)
{
    buffer_release(&mapping->scratch);
}

int enum_number(struct mapping *mapping, const ProtobufCFieldDescriptor *field, const char *name)
{
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, name);
    int64_t digits;
    if (known)
        return known->value;
    if (text_to_int(name, &digits) && digits >= 0 && digits < FIRST_FOREIGN_NUMBER)
        return (int)digits;
    ARENA_PUSH(mapping->arena, mapping->foreign_names, mapping->foreign_count) =
        arena_string(mapping->arena, name);
    return FIRST_FOREIGN_NUMBER + (int)mapping->foreign_count - 1;
}

const char *enum_name(struct mapping *mapping, const ProtobufCFieldDescriptor *field, int number)
{
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value(field->descriptor, number);
    if (known)
        return known->name;
    if (number >= FIRST_FOREIGN_NUMBER &&
        (size_t)(number - FIRST_FOREIGN_NUMBER) < mapping->foreign_count)
        return mapping->foreign_names[number - FIRST_FOREIGN_NUMBER];
    return arena_printf(mapping->arena, "%d", number);
}

bool message_is_transparent(const ProtobufCMessageDescriptor *descriptor, enum json_dialect dialect)
{
    return dialect == DIALECT_OURS &&
           descriptor ==
               &runledger__export_train_run_attempt_event_data__train_resources__descriptor;
}
