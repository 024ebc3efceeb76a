#include "store/model/diagnosis/finding.h"

#include "store/base/json_writer.h"
#include "store/model/diagnosis/error_text.h"
#include "store/model/kinds.h"

static enum cause cause_by_blame(enum blame blame)
{
    return blame == BLAME_USER ? CAUSE_USER_ERROR : CAUSE_UNKNOWN;
}

void finding_recategorise(struct finding *finding, enum category category)
{
    const struct category_traits *traits = &categories[category];
    finding->category = category;
    finding->blame = traits->blame;
    finding->cause = traits->cause ? traits->cause : cause_by_blame(traits->blame);
    finding->advice = traits->advice;
}

struct finding finding_of_category(enum category category, const char *message)
{
    struct finding finding = {.message = message, .rank = -1, .reported_by_rank = -1};
    finding_recategorise(&finding, category);
    return finding;
}

struct finding finding_of_clue(const struct clue *clue, bool was_raised, bool has_died)
{
    const struct error_rule *rule = clue->rule;
    struct finding finding = finding_of_category(
        was_raised ? CATEGORY_USER_EXCEPTION : CATEGORY_UNKNOWN,
        clue->text && !was_raised ? line_without_preamble(clue->text) : clue->text);
    if (rule) {
        finding.category = rule->category;
        finding.blame = rule->blame;
        finding.cause = rule->cause ? rule->cause : cause_by_blame(rule->blame);
        finding.advice = rule->advice;
        finding.phrase = rule->phrase;
    }
    if (has_died && finding.cause <= CAUSE_USER_ERROR)
        finding.cause = CAUSE_WORKER_CRASHED;
    return finding;
}

struct finding finding_of_death(const struct death *death)
{
    const enum category category = death->cause >= CAUSE_NODE_DIED       ? CATEGORY_NODE_LOST
                                   : death->cause == CAUSE_OUT_OF_MEMORY ? CATEGORY_HOST_OOM
                                   : death->cause == CAUSE_UNSCHEDULABLE ? CATEGORY_UNSCHEDULABLE
                                                                         : CATEGORY_UNKNOWN;
    struct finding finding =
        finding_of_category(category, record_text(death->dead, death->dead->kind->detail_field));
    finding.cause = death->cause;
    finding.dead = death->dead;
    return finding;
}

void finding_quote(struct finding *finding, const struct clue *clue, int64_t rank)
{
    for (size_t i = 0; i < finding->quote_count; i++)
        if (finding->quotes[i].line == clue->line)
            return;
    if (clue->line && finding->quote_count < MAX_QUOTES)
        finding->quotes[finding->quote_count++] = (struct quote){clue->line, rank};
}

static const char *signature_of(const struct finding *finding, struct arena *arena)
{
    const struct category_traits *traits = &categories[finding->category];
    const char *cause = cause_names[finding->cause];
    /* Which of a node's traces arrived first must not make it another error. */
    if (finding->category == CATEGORY_NODE_LOST)
        return error_signature(cause, "", arena);
    if (finding->crash_site)
        return error_signature(traits->name, finding->crash_site, arena);
    /* The rest of such a message is hosts, sizes and whatever else each repeat changes. */
    if (finding->phrase && !traits->messages_differ)
        return error_signature(arena_printf(arena, "%s %s", traits->name, finding->phrase), "",
                               arena);
    return error_signature(cause, finding->message ? finding->message : "", arena);
}

static void write_rank(struct jw *out, int64_t rank)
{
    if (rank >= 0)
        jw_int(out, rank);
    else
        jw_null(out);
}

static void write_record(struct jw *out, const struct record *record)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "kind"), record->kind->name);
    jw_string(jw_key(out, "id"), record_id(record));
    jw_string(jw_key(out, "field"), record->kind->fields[record->kind->detail_field].name);
    jw_end_object(out);
}

static void write_quote(struct jw *out, const struct quote *quote, struct arena *arena)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "kind"), "logs");
    jw_string(jw_key(out, "id"), quote->line->log_id);
    jw_int(jw_key(out, "line"), quote->line->line);
    jw_int(jw_key(out, "part"), quote->line->part);
    jw_string(jw_key(out, "text"), error_excerpt(quote->line->text, arena));
    write_rank(jw_key(out, "world_rank"), quote->rank);
    jw_end_object(out);
}

static void write_node(struct jw *out, const struct suspect *suspect)
{
    const struct record *worker = suspect ? suspect->worker : NULL;
    const struct record *node = suspect ? suspect->node : NULL;
    jw_string(jw_key(out, "node_id"), worker ? record_text(worker, WORKER_NODE_ID)
                                      : node ? record_id(node)
                                             : NULL);
    jw_string(jw_key(out, "node_ip"), worker ? record_text(worker, WORKER_NODE_IP)
                                      : node ? record_text(node, NODE_IP)
                                             : NULL);
}

struct diagnosis finding_conclude(const struct finding *finding, const struct record *record,
                                  bool is_provisional, struct arena *arena)
{
    struct diagnosis diagnosis = {
        .cause = cause_names[finding->cause],
        .signature = signature_of(finding, arena),
        .category = is_provisional ? NULL : categories[finding->category].name,
        .blame = is_provisional ? NULL : blame_names[finding->blame],
        .worker = finding->suspect ? finding->suspect->worker : NULL,
    };
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "cause"), diagnosis.cause);
    jw_string(jw_key(&out, "message"), finding->message && *finding->message
                                           ? error_one_line(finding->message, arena)
                                           : NULL);
    jw_string(jw_key(&out, "signature"), diagnosis.signature);
    write_rank(jw_key(&out, "rank"), finding->rank);
    write_node(&out, finding->suspect);
    jw_begin_array(jw_key(&out, "evidence"));
    if (record->values[record->kind->detail_field].size)
        write_record(&out, record);
    if (finding->dead)
        write_record(&out, finding->dead);
    for (size_t i = 0; i < finding->quote_count; i++)
        write_quote(&out, &finding->quotes[i], arena);
    jw_end_array(&out);
    jw_string(jw_key(&out, "category"), diagnosis.category);
    jw_string(jw_key(&out, "blame"), diagnosis.blame);
    jw_string(jw_key(&out, "advice"), is_provisional ? NULL : finding->advice);
    write_rank(jw_key(&out, "reported_by_rank"), is_provisional ? -1 : finding->reported_by_rank);
    jw_end_object(&out);
    diagnosis.json = arena_copy(arena, text.data, text.size);
    return diagnosis;
}
