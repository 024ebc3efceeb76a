#include "server/config/prices.h"

#include "store/base/text.h"

bool prices_parse(const struct options *options, struct prices *prices, struct arena *arena,
                  struct error *err)
{
    for (size_t i = 0; i < options->prices.count; i++) {
        const char *given = options->prices.items[i], *sign = strrchr(given, '=');
        struct price price = {sign ? arena_copy(arena, given, (size_t)(sign - given)) : ""};
        if (!*price.resource || !text_is_clean(given, strlen(given)) ||
            !text_to_real(sign + 1, &price.amount) || price.amount < 0)
            return error_invalid(
                err, "--price: expected RESOURCE=AMOUNT, such as GPU=2.50, not '%s'", given);
        for (size_t k = 0; k < prices->count; k++)
            if (text_equal(prices->items[k].resource, price.resource))
                return error_invalid(err, "--price: %s is given twice", price.resource);
        ARENA_PUSH(arena, prices->items, prices->count) = price;
    }
    return true;
}
