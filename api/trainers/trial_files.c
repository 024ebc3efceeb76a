#include "api/trainers/trial_files.h"

#include <regex.h>
#include <stdlib.h>

#include "api/events/tune.h"
#include "store/base/text.h"

#define DATE "[0-9]{4}-[0-9]{2}-[0-9]{2}_[0-9]{2}-[0-9]{2}-[0-9]{2}"
#define FAILURE_MARK "Failure # "
#define TUNES_OWN                                                              \
    "config pid timestamp training_iteration time_total_s time_since_restore " \
    "iterations_since_restore timesteps_since_restore warmup_time"

enum { MOST_GROUPS = 5 };

static bool read_number(const json_t *json, double *number)
{
    const char *word = json_is_string(json) ? json_string_value(json) : "";
    *number = *word ? strtod(word, NULL) : json_number_value(json);
    return json_is_number(json) || text_equal(word, "NaN") || text_equal(word, "Infinity") ||
           text_equal(word, "-Infinity");
}

static void add_members(struct metrics *metrics, const json_t *object, struct buffer *name,
                        int depth, struct arena *arena)
{
    const size_t prefix = name->size;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member) {
        double number;
        if (!depth && text_lists(TUNES_OWN, key))
            continue;
        name->size = prefix;
        buffer_printf(name, "%s%s", depth ? "/" : "", key);
        if (read_number(member, &number))
            metrics_add(metrics, name, number, arena);
        else if (depth + 1 < MAX_METRIC_DEPTH)
            add_members(metrics, member, name, depth + 1, arena);
    }
}

bool trial_result_read(const json_t *json, struct trial_result *result, struct arena *arena)
{
    SCOPED(buffer) name = {0};
    int64_t iteration;
    if (!json_to_int(json_member(json, "training_iteration"), &iteration))
        return false;
    *result = (struct trial_result){.time = tune_read_seconds(json, "timestamp").integer};
    add_members(&result->metrics, json, &name, 0, arena);
    result->step = metrics_step(&result->metrics, iteration);
    return true;
}

/* Fills `groups` from 1 on, or leaves them. */
static void match(const char *pattern, const char *text, const char *groups[MOST_GROUPS],
                  struct arena *arena)
{
    regex_t compiled;
    regmatch_t found[MOST_GROUPS];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        abort();
    const bool matches = regexec(&compiled, text, MOST_GROUPS, found, 0) == 0;
    for (size_t i = 1; matches && i < MOST_GROUPS && found[i].rm_so >= 0; i++)
        groups[i] = text_fit_to_store(text + found[i].rm_so,
                                      (size_t)(found[i].rm_eo - found[i].rm_so), arena);
    regfree(&compiled);
}

/* A grid's ids are 5 hex digits and a number; a searcher's, 8 hex digits. */
struct trial_folder_name trial_folder_name_parse(const char *name, struct arena *arena)
{
    const char *groups[MOST_GROUPS] = {0};
    match("^([^=]+)_([0-9a-f]{5}_[0-9]{5}|[0-9a-f]{8})_([0-9]+(_.*)?)_" DATE, name, groups, arena);
    return (struct trial_folder_name){groups[1], groups[2], groups[3]};
}

struct trial_error trial_error_parse(const char *text, size_t size, struct arena *arena)
{
    SCOPED(buffer) plain = {0};
    const char *heading[MOST_GROUPS] = {0}, *actor[MOST_GROUPS] = {0};
    text_put_uncoloured(&plain, text_fit_to_store(text, size, arena));
    while (plain.size && strchr("\r\n ", plain.data[plain.size - 1]))
        plain.size--;
    const char *last = buffer_text(&plain);
    for (const char *next; (next = strstr(last, "\n" FAILURE_MARK));)
        last = next + 1;
    match("^" FAILURE_MARK "([0-9]{1,9}) \\(occurred at (" DATE ")", last, heading, arena);
    match("actor_id=([0-9a-f]{32})", last, actor, arena);
    if (heading[1] && strchr(last, '\n'))
        last = strchr(last, '\n') + 1;
    return (struct trial_error){arena_string(arena, last), heading[2], actor[1],
                                heading[1] ? strtol(heading[1], NULL, 10) : 0};
}
