/* Each take_ function moves `*at` past what it names, or else returns false and leaves it. */
#include "api/trainers/python_repr.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "store/base/encoding.h"
#include "store/base/text.h"

#define DIGITS "0123456789"

enum { MAX_NUMBER_SIZE = 64, MAX_KEY_SIZE = 1024, MAX_ARGUMENTS_SIZE = 256, MAX_LOOKAHEAD = 1024 };

struct dict_syntax {
    const char *opening, *after_key, *between, *closing;
};

static const struct dict_syntax braces = {"{", ": ", ", ", "}"};

/* An OrderedDict, before Python 3.12. */
static const struct dict_syntax pairs = {"OrderedDict([(", ", ", "), (", ")])"};

struct repr_reader {
    const char *at;
    struct buffer name; /* the keys that lead here */
    struct metrics *metrics;
    struct arena *arena;
};

static void repr_reader_release(struct repr_reader *reader)
{
    buffer_release(&reader->name);
}

static bool take(const char **at, const char *text)
{
    if (!text_starts_with(*at, text))
        return false;
    *at += strlen(text);
    return true;
}

static bool take_any(const char **at, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (take(at, texts[i]))
            return true;
    return false;
}

/* As in `np.float32(`. */
static bool take_call(const char **at, const char *const *prefixes, size_t count)
{
    const char *end = *at;
    if (!take_any(&end, prefixes, count))
        return false;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (*end == '(')
        *at = end + 1;
    return *end == '(';
}

static bool is_quote(char c)
{
    return c == '\'' || c == '"';
}

static bool take_string(const char **at, size_t limit)
{
    const char *start = *at;
    for (size_t i = 1; is_quote(*start) && i <= limit && start[i] && start[i] != '\n'; i++) {
        if (start[i] == *start) {
            *at += i + 1;
            return true;
        }
        i += start[i] == '\\' && start[i + 1];
    }
    return false;
}

static void put_unescaped(struct buffer *out, const char *at, const char *end)
{
    static const char letters[] = "ntr", meanings[] = "\n\t\r";
    for (; at < end; at++) {
        if (*at != '\\') {
            buffer_put(out, *at);
            continue;
        }
        at++;
        const ptrdiff_t digits = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
        const char *letter = strchr(letters, *at);
        uint32_t character;
        if (digits && digits < end - at && hex_to_number(at + 1, (size_t)digits, &character)) {
            text_put_character(out, character);
            at += digits;
        } else {
            buffer_append(out, letter ? &meanings[letter - letters] : at, 1);
        }
    }
}

static bool take_literal(const char **at, double *value)
{
    static const struct {
        const char *text;
        double value;
    } words[] = {{"True", 1},  {"False", 0},      {"np.True_", 1},    {"np.False_", 0},
                 {"nan", NAN}, {"inf", INFINITY}, {"-inf", -INFINITY}};
    for (size_t i = 0; i < COUNT(words); i++) {
        *value = words[i].value;
        if (take(at, words[i].text))
            return true;
    }
    char number[MAX_NUMBER_SIZE + 1] = "", *end;
    for (size_t i = 0; i < MAX_NUMBER_SIZE && (*at)[i] && strchr(DIGITS "+-.e", (*at)[i]); i++)
        number[i] = (*at)[i];
    *value = strtod(number, &end);
    *at += end - number;
    return end > number;
}

/* As in `, device='cuda:0', grad_fn=<MeanBackward0>)`. */
static bool take_last_arguments(const char **at)
{
    int depth = 1;
    for (size_t i = 0; (**at == ',' || **at == ')') && i < MAX_ARGUMENTS_SIZE && (*at)[i]; i++) {
        depth += ((*at)[i] == '(') - ((*at)[i] == ')');
        if (!depth) {
            *at += i + 1;
            return true;
        }
    }
    return false;
}

/* A NumPy scalar, or an array of one element. */
static bool take_wrapped(const char **at, double *value)
{
    static const char *const types[] = {"np.float", "np.int", "np.uint", "np.bool",    "np.long",
                                        "tensor",   "array",  "Array",   "DeviceArray"};
    const char *end = *at;
    if (!take_call(&end, SLICE(types)))
        return false;
    const size_t brackets = strspn(end, "[");
    end += brackets;
    end += strspn(end, " ");
    const bool is_quoted = take(&end, "'"); /* as a long double is */
    if (!take_literal(&end, value) || (is_quoted && !take(&end, "'")) ||
        strspn(end, "]") != brackets)
        return false;
    end += brackets;
    if (!take_last_arguments(&end))
        return false;
    *at = end;
    return true;
}

static bool take_tensorflow(const char **at, double *value)
{
    const char *end = *at;
    if (!take(&end, "<tf.Tensor: shape=(), dtype="))
        return false;
    while (isalnum((unsigned char)*end))
        end++;
    if (!take(&end, ", numpy=") || !(take_wrapped(&end, value) || take_literal(&end, value)) ||
        !take(&end, ">"))
        return false;
    *at = end;
    return true;
}

/* A string or a whole number, and what parts it from its value. `name` may be NULL. */
static bool take_key(const char **at, const struct dict_syntax *syntax, struct buffer *name)
{
    static const char *const types[] = {"np.str", "np.int", "np.uint"};
    const char *start = *at;
    const bool is_wrapped = take_call(&start, SLICE(types));
    const char *end = start;
    const bool is_string = take_string(&end, MAX_KEY_SIZE);
    if (!is_string)
        end += strspn(end, DIGITS "-");
    const char *after = end;
    if (end == start || (is_wrapped && !take(&after, ")")) || !take(&after, syntax->after_key))
        return false;
    if (name)
        put_unescaped(name, start + is_string, end - is_string);
    *at = after;
    return true;
}

static bool is_at_closing(const char *at, const struct dict_syntax *syntax)
{
    return take(&at, syntax->closing) && strchr(",})", *at);
}

static bool is_before_key(const char *at, const struct dict_syntax *syntax)
{
    return take(&at, syntax->between) && take_key(&at, syntax, NULL);
}

/* In an object's own repr, a quote may be an apostrophe, or have no partner. */
static bool take_inner_string(const char **at, const char **unpaired_until)
{
    const char *start = *at, *end = start;
    if (!is_quote(*start) || start < *unpaired_until || start[-1] == '\\' ||
        (isalnum((unsigned char)start[-1]) &&
         (start[-1] != 'b' || isalnum((unsigned char)start[-2]))))
        return false;
    if (!take_string(&end, SIZE_MAX - 1)) {
        *unpaired_until = strchrnul(start, '\n');
        return false;
    }
    if (!strchr(",:)]}> \n", *end))
        return false;
    *at = end;
    return true;
}

/* Where an entry that we cannot read ends. Brackets need not pair up in an object's own repr, so
 * one that stays open does not hide the keys after it. */
static const char *find_end_of_entry(const char *at, const struct dict_syntax *syntax)
{
    const char *next_key = NULL, *unpaired_until = at;
    size_t open_braces = 0, open_brackets = 0;
    while (*at && !(next_key && at - next_key > MAX_LOOKAHEAD)) {
        if (!open_braces && is_at_closing(at, syntax) && (!open_brackets || syntax == &braces))
            break;
        if (!open_braces && is_before_key(at, syntax)) {
            if (!open_brackets)
                return at;
            next_key = next_key ? next_key : at;
        }
        if (take_inner_string(&at, &unpaired_until))
            continue;
        if (*at == '{')
            open_braces++;
        else if (*at == '}' && open_braces)
            open_braces--;
        else if (strchr("([<", *at))
            open_brackets++;
        else if (strchr(")]>", *at) && open_brackets && !--open_brackets)
            next_key = NULL;
        at++;
    }
    return next_key ? next_key : at;
}

static bool read_dict(struct repr_reader *reader, int depth);

static void read_entry(struct repr_reader *reader, const struct dict_syntax *syntax, int depth)
{
    const size_t outer_size = reader->name.size;
    if (outer_size)
        buffer_put(&reader->name, '/');
    if (take_key(&reader->at, syntax, &reader->name) && !read_dict(reader, depth + 1)) {
        const char *end = reader->at;
        double value;
        if ((take_wrapped(&end, &value) || take_tensorflow(&end, &value) ||
             take_literal(&end, &value)) &&
            (text_starts_with(end, syntax->between) || is_at_closing(end, syntax))) {
            metrics_add(reader->metrics, &reader->name, value, reader->arena);
            reader->at = end;
        }
    }
    reader->name.size = outer_size;
    reader->at = find_end_of_entry(reader->at, syntax);
}

/* What stands before the brace in `defaultdict(<class 'float'>, {` and the like. */
static bool take_dict_type(const char **at)
{
    static const char *const types[] = {"OrderedDict(", "Counter(", "defaultdict("};
    const char *arguments = *at;
    if (!take_any(&arguments, SLICE(types)))
        return false;
    for (size_t i = 0; i < MAX_ARGUMENTS_SIZE && !strchr("()", arguments[i]); i++) {
        if (arguments[i] == '{') {
            *at = arguments + i;
            return true;
        }
    }
    return false;
}

static bool read_dict(struct repr_reader *reader, int depth)
{
    if (depth > MAX_METRIC_DEPTH)
        return false;
    const bool has_type = take_dict_type(&reader->at);
    const struct dict_syntax *syntax = take(&reader->at, braces.opening)  ? &braces
                                       : take(&reader->at, pairs.opening) ? &pairs
                                                                          : NULL;
    if (!syntax)
        return false;
    do
        read_entry(reader, syntax, depth);
    while (take(&reader->at, syntax->between));
    if (take(&reader->at, syntax->closing) && has_type)
        take(&reader->at, ")");
    return true;
}

bool python_repr_read(const char *text, struct metrics *metrics, struct arena *arena)
{
    SCOPED(repr_reader) reader = {text, .metrics = metrics, .arena = arena};
    return read_dict(&reader, 1);
}
