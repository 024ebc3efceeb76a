/* How a record carries its diagnosis. The writer fills `failure` from the records alone, and a
 * diagnosis, which reads logs and comes later, replaces that for as long as it stays the same. */
#pragma once

#include "store/model/record.h"

// clang-format off
#define DIAGNOSIS_FIELDS(F, KIND) \
    F(KIND##_FAILURE_CATEGORY, "failure_category", TYPE_TEXT, IS_DERIVED) \
    F(KIND##_FAILURE_BLAME, "failure_blame", TYPE_TEXT, IS_DERIVED) \
    F(KIND##_DIAGNOSIS_BASIS, "diagnosis_basis", TYPE_INT, IS_DERIVED | IS_HIDDEN) \
    F(KIND##_DIAGNOSIS_RULES, "diagnosis_rules", TYPE_INT, IS_DERIVED | IS_HIDDEN) \
    F(KIND##_DIAGNOSIS_EVIDENCE, "diagnosis_evidence", TYPE_INT, IS_DERIVED | IS_HIDDEN)
// clang-format on

/* From a kind's `diagnosis_field` on. */
enum {
    DIAGNOSED_CATEGORY,
    DIAGNOSED_BLAME,
    DIAGNOSED_BASIS,    /* a hash of the failure that it replaced */
    DIAGNOSED_RULES,    /* their version */
    DIAGNOSED_EVIDENCE, /* how many lines and records there were */
    DIAGNOSED_COUNT,
};

/* From its `failure_field` on; and from its `culprit_field`. */
enum { FAILURE_JSON, FAILURE_CAUSE, FAILURE_SIGNATURE, FAILURE_FIELD_COUNT };
enum { CULPRIT_NODE_ID, CULPRIT_NODE_IP, CULPRIT_FIELD_COUNT };

/* Null if it did not fail, or is of a kind that does not. */
static inline struct value record_failure(const struct record *record, field_id part)
{
    const field_id first = record->kind->failure_field;
    return first ? record->values[first + part] : value_null();
}

/* Null until it is diagnosed. */
static inline struct value record_diagnosed(const struct record *record, field_id part)
{
    return record->values[record->kind->diagnosis_field + part];
}

/* Of a record that failed: what a diagnosis of it must have, to be taken. */
struct value diagnosed_basis(const struct record *record);

/* All that a diagnosis sets. */
void diagnosed_copy(const struct kind *kind, struct value *to, const struct value *from);

/* `values` has the record's failure as the records alone show it. This puts back the diagnosis that
 * the record has of that very failure, if any. */
void diagnosed_keep(const struct record *record, struct value *values);
