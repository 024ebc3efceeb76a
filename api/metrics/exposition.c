#include "api/metrics/exposition.h"

#include "store/base/timestamp.h"

enum { MAX_LABELS = 8 };

void family_begin(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* The format has no escape for the other control characters, and people read it in terminals. Each
 * becomes its own picture, from U+2400, so that different ids stay different series. */
static void put_label_value(struct buffer *out, const char *text)
{
    for (; text && *text; text++) {
        if (*text == '"' || *text == '\\' || *text == '\n')
            buffer_append(out, (char[]){'\\', *text == '\n' ? 'n' : *text}, 2);
        else if ((unsigned char)*text < ' ' && *text != '\t')
            buffer_printf(out, "\xE2\x90%c", 0x80 + *text);
        else
            buffer_put(out, *text);
    }
}

static void put_sample(struct buffer *out, const char *name, const char *suffix,
                       const struct pair *labels, size_t count, double value)
{
    buffer_printf(out, "%s%s", name, suffix);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(out, "%c%s=\"", i ? ',' : '{', labels[i].name);
        put_label_value(out, labels[i].value);
        buffer_put(out, '"');
    }
    buffer_puts(out, count ? "} " : " ");
    buffer_put_real(out, value);
    buffer_put(out, '\n');
}

void sample_write(struct buffer *out, const char *name, const struct pair *labels, size_t count,
                  double value)
{
    put_sample(out, name, "", labels, count, value);
}

void single_write(struct buffer *out, const char *name, const char *type, const char *help,
                  double value)
{
    family_begin(out, name, type, help);
    sample_write(out, name, NULL, 0, value);
}

void histogram_write(struct buffer *out, const char *name, const struct pair *labels, size_t count,
                     const struct histogram *histogram)
{
    struct pair with_bound[MAX_LABELS];
    for (size_t i = 0; i < count; i++)
        with_bound[i] = labels[i];
    SCOPED(buffer) bound = {0};
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++) {
        bound.size = 0;
        buffer_put_real(&bound, (double)histogram_bounds[i] / (double)SECOND);
        with_bound[count] = (struct pair){"le", buffer_text(&bound)};
        put_sample(out, name, "_bucket", with_bound, count + 1, (double)histogram->at_most[i]);
    }
    with_bound[count] = (struct pair){"le", "+Inf"};
    put_sample(out, name, "_bucket", with_bound, count + 1, (double)histogram->count);
    put_sample(out, name, "_sum", labels, count, (double)histogram->sum / (double)SECOND);
    put_sample(out, name, "_count", labels, count, (double)histogram->count);
}
