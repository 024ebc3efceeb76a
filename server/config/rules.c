#include "server/config/rules.h"

#include "server/config/credentials.h"

bool rules_load(struct rulebook **rules, const struct options *options, struct error *err)
{
    SCOPED(arena) arena = {0};
    const char *text = NULL;
    if (!options->rules)
        return rulebook_new(rules, NULL, err);
    return (credentials_read(options->rules, &text, &arena, err) &&
            rulebook_new(rules, text, err)) ||
           error_wrap(err, "--rules %s: ", options->rules);
}
