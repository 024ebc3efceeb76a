#include "store/model/diagnosis/traceback.h"

#include "store/base/text.h"
#include "store/model/diagnosis/error_text.h"

/* Ray cuts the middle out of a long error, with no regard for lines. */
#define CUT_MARK "... (Output truncated."
#define TRACEBACK "Traceback (most recent call last)"

enum { MAX_MESSAGE_LINES = 40 };

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (*text == *starts[i] && text_starts_with(text, starts[i]))
            return true;
    return false;
}

/* Such a link has the class of the next one, and none of its message. */
static bool borrows_its_class(const char *text)
{
    return strstr(text, "RayTaskError(") || strstr(text, ": Caught ");
}

static void end_link(struct exception_chain *chain)
{
    const struct clue link = chain->link;
    chain->link = (struct clue){0};
    if (!link.text)
        return;
    if (clue_has_role(&link, ROLE_WRAPPER)) {
        chain->wrapper = link;
        return;
    }
    chain->last = link;
    if (clue_explains(&link)) {
        if (!chain->root.rule || borrows_its_class(chain->root.text) ||
            (link.rule->is_sites && !chain->root.rule->is_sites))
            chain->root = link;
    } else if (link.rule && link.rule->category != CATEGORY_USER_EXCEPTION &&
               (!chain->symptom.text || !says_more_than(chain->symptom.rule, link.rule))) {
        chain->symptom = link;
    }
}

/* A broken connection is a problem of what it was for, and so is whatever a library raises from
 * within that no rule knows, unless it rejects its arguments. */
static bool is_the_librarys(const struct exception_chain *chain, const struct clue *cause)
{
    if (chain->library->category == CATEGORY_SHM_TOO_SMALL)
        return clue_category(cause) == CATEGORY_DISK_FULL; /* which is how /dev/shm puts it */
    if (cause->rule && !chain->library->category)
        return false;
    if (clue_category(cause) == CATEGORY_NETWORK_ERROR)
        return !clue_explains(cause) || chain->library->category == CATEGORY_STORAGE_ERROR;
    return chain->was_raised_in_library && !clue_category(cause) &&
           !text_starts_with(cause->text, "ValueError") &&
           !text_starts_with(cause->text, "AssertionError");
}

static struct clue cause_of(const struct exception_chain *chain)
{
    if (!chain->last.text)
        return chain->wrapper;
    struct clue cause = chain->root.text      ? chain->root
                        : chain->symptom.text ? chain->symptom
                                              : chain->last;
    if (chain->library && is_the_librarys(chain, &cause))
        cause.rule = chain->library;
    return cause;
}

void traceback_end(struct traceback_reader *reader)
{
    struct exception_chain *chain = &reader->chain;
    reader->position = OUTSIDE;
    if (!chain->is_open)
        return;
    end_link(chain);
    reader->ended = (struct exception){cause_of(chain), chain->outermost, chain->ended_training,
                                       chain->is_aside, chain->is_cut};
    *chain = (struct exception_chain){0};
}

/* Continues the chain if the lines before announced that, and otherwise starts one. */
static void begin_link(struct traceback_reader *reader)
{
    struct exception_chain *chain = &reader->chain;
    if (!chain->is_continued) {
        traceback_end(reader);
        *chain = (struct exception_chain){.is_open = true,
                                          .ended_training = reader->next_ends_training,
                                          .is_aside = reader->next_is_aside};
        reader->next_ends_training = reader->next_is_aside = false;
    }
    end_link(chain);
    chain->is_continued = false;
    reader->position = IN_FRAMES;
}

static bool ends_with_a_colon(const char *text)
{
    const char *colon = strrchr(text, ':');
    return colon && !colon[1 + strspn(colon + 1, " \r")];
}

/* An assertion without a message has only its code, which is trusted to show a check for NaN. */
static const struct error_rule *rule_of_assertion(const struct traceback_reader *reader,
                                                  const char *exception)
{
    if (!reader->chain.assertion || !text_equal(exception, "AssertionError"))
        return NULL;
    const struct error_rule *rule =
        rulebook_match(reader->book, reader->chain.assertion, IN_EXCEPTION).rule;
    return rule && rule->category == CATEGORY_NAN_DIVERGENCE ? rule : NULL;
}

static void read_exception(struct traceback_reader *reader, struct clue clue, bool has_its_name)
{
    struct exception_chain *chain = &reader->chain;
    end_link(chain);
    chain->place =
        !has_its_name || text_starts_with(clue.text, "ray.") ? IN_RAYS_EXCEPTION : IN_EXCEPTION;
    clue.rule = clue_match(reader->book, clue.text, chain->place, reader->details).rule;
    if (!clue.rule)
        clue.rule = rule_of_assertion(reader, clue.text);
    chain->assertion = NULL;
    chain->promises_more = ends_with_a_colon(clue.text);
    chain->link = clue;
    chain->outermost = clue.text;
    chain->message_lines = 0;
    reader->position = IN_MESSAGE;
}

/* False if the line is no part of the message. */
static bool read_more_message(struct traceback_reader *reader, struct clue clue)
{
    struct exception_chain *chain = &reader->chain;
    const bool is_wrapped = clue_has_role(&chain->link, ROLE_WRAPPER);
    if (!is_wrapped && ++chain->message_lines > MAX_MESSAGE_LINES)
        return false;
    if (line_level_of(clue.text))
        return false;
    chain->promises_more = ends_with_a_colon(clue.text);
    const struct rule_match found =
        clue_match(reader->book, clue.text, chain->place, reader->details);
    if (!found.rule)
        return !rulebook_match(reader->book, clue.text, IN_NOTICE).rule;
    if (found.is_fatal && found.rule->role != ROLE_VICTIM && !is_wrapped)
        return false;
    clue.rule = found.rule;
    const struct error_rule *known = chain->link.rule;
    if (known ? says_more_than(clue.rule, known) : clue.rule->role > ROLE_WRAPPER)
        chain->link = clue;
    return true;
}

static void read_frame(struct traceback_reader *reader, struct clue clue)
{
    if (!reader->chain.is_open)
        begin_link(reader); /* its heading was before the first line that we have */
    const struct error_rule *library = rulebook_match(reader->book, clue.text, IN_FRAME).rule;
    /* The innermost counts, but the libraries under a storage client do its work. */
    if (library && (!reader->chain.library || library->role >= reader->chain.library->role))
        reader->chain.library = library;
    reader->chain.was_raised_in_library = library;
    reader->chain.assertion = NULL;
    reader->position = IN_FRAMES;
}

/* Whether the line announces a traceback, starts one, or joins two. */
static bool read_marker(struct traceback_reader *reader, const char *text)
{
    static const char *const joints[] = {"During handling", "The above exception was",
                                         "Original Traceback"};
    static const char *const asides[] = {"Exception ignored", "Exception in thread",
                                         "Error in atexit", "--- Logging error"};
    struct exception_chain *chain = &reader->chain;
    if (starts_with_any(text, SLICE(joints))) {
        chain->is_continued = chain->is_open;
        reader->position = chain->is_open ? BETWEEN_LINKS : OUTSIDE;
        if (*text == 'O')
            begin_link(reader);
    } else if (strstr(text, TRACEBACK) && !names_an_exception(text, false)) {
        chain->is_continued |=
            clue_has_role(&chain->link, ROLE_WRAPPER) ||
            (reader->position == IN_MESSAGE && chain->place == IN_RAYS_EXCEPTION);
        begin_link(reader);
    } else if (text_starts_with(text, CUT_MARK)) {
        chain->is_continued = chain->is_open;
        begin_link(reader);
        chain->is_cut = true;
        reader->position = AFTER_CUT;
    } else if (starts_with_any(text, SLICE(asides))) {
        traceback_end(reader);
        reader->next_is_aside = true;
    } else if (strstr(text, "Error in training function")) {
        traceback_end(reader);
        reader->next_ends_training = true;
        reader->next_is_aside = false;
    } else {
        return false;
    }
    return true;
}

/* The rest of a frame, of a line of code, or of a message whose start is gone. */
static void read_after_cut(struct traceback_reader *reader, struct clue clue)
{
    struct exception_chain *chain = &reader->chain;
    reader->position = IN_FRAMES;
    if (strstr(clue.text, ", line ") || strstr(clue.text, "most recent call last"))
        return;
    const bool has_a_name = chain->last.text;
    if (!has_a_name || rulebook_match(reader->book, clue.text, IN_RAYS_EXCEPTION).rule)
        read_exception(reader, clue, false);
}

static bool read_line(struct traceback_reader *reader, struct clue clue)
{
    const char *words = clue.text + strspn(clue.text, " \t|");
    const bool is_indented = words > clue.text;
    if (reader->position == AFTER_CUT) {
        read_after_cut(reader, clue);
        return true;
    }
    if (traceback_frame(words)) {
        read_frame(reader, (struct clue){words, clue.line});
        return true;
    }
    if (read_marker(reader, words))
        return true;
    if (reader->position == IN_FRAMES) {
        /* Launchers and exception groups indent whole tracebacks. */
        if (is_indented ? names_an_exception(words, false) && strstr(words, ": ")
                        : names_an_exception(words, true) &&
                              (names_an_exception(words, false) || !line_level_of(words))) {
            read_exception(reader, (struct clue){words, clue.line}, true);
            return true;
        }
        if (is_indented && text_starts_with(words, "assert "))
            reader->chain.assertion = words;
        return is_indented;
    }
    if (reader->position == IN_MESSAGE) {
        /* The cut fell in a line of code, and not in a message. */
        if (reader->chain.is_cut && reader->chain.place == IN_RAYS_EXCEPTION &&
            !names_an_exception(reader->chain.outermost, false) && !reader->chain.link.rule &&
            names_an_exception(words, false)) {
            read_exception(reader, (struct clue){words, clue.line}, true);
            return true;
        }
        if (read_more_message(reader, (struct clue){words, clue.line}))
            return true;
    }
    if (is_indented || !names_an_exception(words, false))
        return false;
    begin_link(reader);
    read_exception(reader, clue, true);
    return true;
}

bool traceback_read(struct traceback_reader *reader, struct clue line)
{
    if (!line.text[strspn(line.text, " \t\r")]) {
        /* In a log, what follows a blank line is no longer the message, unless it was promised. */
        if (reader->position == IN_MESSAGE && line.line && !reader->chain.promises_more &&
            !clue_has_role(&reader->chain.link, ROLE_WRAPPER))
            reader->position = BETWEEN_LINKS;
        return true;
    }
    if (read_line(reader, line))
        return true;
    /* Another thread's line can land among the frames. */
    if (reader->position != IN_FRAMES || reader->chain.link.text || !line_level_of(line.text))
        traceback_end(reader);
    return false;
}

const char *traceback_frame(const char *line)
{
    line += strspn(line, " \t|");
    return text_starts_with(line, "File \"") ? line : NULL;
}
