#include "api/json/quick_parse.h"

#include "api/json/json.h"
#include "store/base/encoding.h"
#include "store/base/text.h"

enum { MAX_NUMBER_SIZE = 40 };

struct quick_parser {
    const char *next, *end;
    int depth;
    struct buffer unescaped; /* of the last string that had an escape */
};

/* Not terminated. */
struct piece {
    const char *text;
    size_t size;
};

static bool take(struct quick_parser *parser, char expected)
{
    const bool is_there = parser->next < parser->end && *parser->next == expected;
    parser->next += is_there;
    return is_there;
}

static void skip_spaces(struct quick_parser *parser)
{
    while (take(parser, ' ') || take(parser, '\n') || take(parser, '\t') || take(parser, '\r'))
        continue;
}

static bool take_token(struct quick_parser *parser, char expected)
{
    if (take(parser, expected))
        return true;
    skip_spaces(parser);
    return take(parser, expected);
}

static size_t remaining(const struct quick_parser *parser)
{
    return (size_t)(parser->end - parser->next);
}

static bool take_word(struct quick_parser *parser, const char *word)
{
    const size_t size = strlen(word);
    const bool is_there = remaining(parser) >= size && memcmp(parser->next, word, size) == 0;
    parser->next += is_there ? size : 0;
    return is_there;
}

/* Up to a quote, a backslash, or a byte that no string may have. */
static struct piece take_characters(struct quick_parser *parser)
{
    const char *start = parser->next;
    for (size_t size = 1; size; parser->next += size) {
        parser->next += json_count_plain(parser->next, remaining(parser));
        const bool is_high = remaining(parser) && (uint8_t)*parser->next >= 0x7F;
        size = is_high ? utf8_decode(parser->next, remaining(parser), &(uint32_t){0}) : 0;
    }
    return (struct piece){start, (size_t)(parser->next - start)};
}

static bool take_escape(struct quick_parser *parser)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (!take(parser, '\\') || !remaining(parser))
        return false;
    const char *letter = memchr(letters, *parser->next, sizeof letters - 1);
    if (letter) {
        buffer_put(&parser->unescaped, meanings[letter - letters]);
        parser->next++;
        return true;
    }
    uint32_t unit;
    if (!take(parser, 'u') || remaining(parser) < 4 || !hex_to_number(parser->next, 4, &unit) ||
        !unit || (unit >= 0xD800 && unit <= 0xDFFF))
        return false;
    text_put_character(&parser->unescaped, unit);
    parser->next += 4;
    return true;
}

/* After its opening quote. */
static bool take_string(struct quick_parser *parser, struct piece *string)
{
    *string = take_characters(parser);
    if (take(parser, '"'))
        return true;
    struct buffer *out = &parser->unescaped;
    out->size = 0;
    buffer_append(out, string->text, string->size);
    do {
        if (!take_escape(parser))
            return false;
        const struct piece more = take_characters(parser);
        buffer_append(out, more.text, more.size);
    } while (!take(parser, '"'));
    *string = (struct piece){out->data, out->size};
    return true;
}

static bool take_digits(struct quick_parser *parser)
{
    const char *start = parser->next;
    while (remaining(parser) && *parser->next >= '0' && *parser->next <= '9')
        parser->next++;
    return parser->next > start;
}

static json_t *parse_number(struct quick_parser *parser)
{
    const char *start = parser->next;
    take(parser, '-');
    if (!take(parser, '0') && !take_digits(parser))
        return NULL;
    const char *whole_end = parser->next;
    if (take(parser, '.') && !take_digits(parser))
        return NULL;
    if (take(parser, 'e') || take(parser, 'E')) {
        if (!take(parser, '+'))
            take(parser, '-');
        if (!take_digits(parser))
            return NULL;
    }

    char text[MAX_NUMBER_SIZE + 1] = "";
    if (parser->next - start > MAX_NUMBER_SIZE)
        return NULL;
    memcpy(text, start, (size_t)(parser->next - start));
    int64_t integer;
    double real;
    if (parser->next == whole_end)
        return text_to_int(text, &integer) ? json_integer(integer) : NULL;
    return text_to_real(text, &real) ? json_real(real) : NULL;
}

static json_t *parse_value(struct quick_parser *parser);

static bool add_member(struct quick_parser *parser, json_t *object)
{
    struct piece key;
    SCOPED(buffer) kept = {0};
    if (!take_token(parser, '"') || !take_string(parser, &key) || !take_token(parser, ':'))
        return false;
    if (key.text == parser->unescaped.data) { /* which the value may need */
        // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the scope releases it
        kept = parser->unescaped;
        parser->unescaped = (struct buffer){0};
    }
    return json_object_setn_new_nocheck(object, key.text, key.size, parse_value(parser)) == 0;
}

static bool add_item(struct quick_parser *parser, json_t *array)
{
    return json_array_append_new(array, parse_value(parser)) == 0;
}

static json_t *fill(struct quick_parser *parser, json_t *container,
                    bool (*add)(struct quick_parser *, json_t *), char closing)
{
    bool ok = ++parser->depth <= JSON_MAX_DEPTH;
    if (ok && !take_token(parser, closing)) {
        do
            ok = add(parser, container);
        while (ok && take_token(parser, ','));
        ok = ok && take(parser, closing);
    }
    parser->depth--;
    if (ok)
        return container;
    json_decref(container);
    return NULL;
}

static json_t *parse_value(struct quick_parser *parser)
{
    struct piece string;
    if (take_token(parser, '"'))
        return take_string(parser, &string) ? json_stringn_nocheck(string.text, string.size) : NULL;
    if (take(parser, '{'))
        return fill(parser, json_object(), add_member, '}');
    if (take(parser, '['))
        return fill(parser, json_array(), add_item, ']');
    if (take_word(parser, "true"))
        return json_true();
    if (take_word(parser, "false"))
        return json_false();
    return take_word(parser, "null") ? json_null() : parse_number(parser);
}

json_t *json_quick_parse(const char *text, size_t size)
{
    if (!size)
        return NULL;
    struct quick_parser parser = {text, text + size};
    json_t *json = parse_value(&parser);
    buffer_release(&parser.unescaped);
    skip_spaces(&parser);
    if (!remaining(&parser))
        return json;
    json_decref(json);
    return NULL;
}
