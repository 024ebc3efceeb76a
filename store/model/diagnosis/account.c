#include "store/model/diagnosis/account.h"

#include "store/base/text.h"
#include "store/model/diagnosis/error_text.h"

/* Ray cuts the middle out of a long error, with no regard for lines. */
#define CUT_MARK "... (Output truncated."
#define TRACEBACK "Traceback (most recent call last)"

/* A process has got over an error once it has printed three lines of INFO, or thirty others. */
enum { AGE_OF_INFO = 10, SURVIVED_AGE = 30, MAX_MESSAGE_LINES = 40 };

enum position {
    OUTSIDE,
    IN_FRAMES,
    AFTER_CUT,
    IN_MESSAGE,    /* which may have several lines */
    BETWEEN_LINKS, /* another traceback may continue the chain */
};

/* The exceptions of the traceback that is being read. */
struct chain {
    struct clue link;    /* the one being read */
    struct clue root;    /* the first that explains */
    struct clue symptom; /* the best of those that are vague, or a victim's */
    struct clue last;    /* that is no wrapper */
    struct clue wrapper;
    const struct error_rule *library; /* that its frames show it to come from */
    const char *outermost;
    size_t message_lines;
    enum place place;
    bool is_open, is_continued, is_cut, ended_training, was_raised_in_library;
    bool is_aside; /* of another thread or a destructor, which the process outlives */
};

struct account_reader {
    const struct rulebook *book;
    struct account account;
    struct chain chain;
    enum position position;
    unsigned error_age, exception_age;
    const char *log_of_crash;
    bool next_ends_training, next_is_aside, expects_error;
};

static const struct account empty = {.accused = -1, .step = -1, .collective = -1};

bool clue_explains(const struct clue *clue)
{
    return clue->rule && clue->rule->role >= ROLE_DEFINITE &&
           clue->rule->category != CATEGORY_UNKNOWN &&
           clue->rule->category != CATEGORY_USER_EXCEPTION;
}

struct account_reader *account_reader_new(const struct rulebook *book, struct arena *arena)
{
    struct account_reader *reader = ARENA_NEW(arena, struct account_reader, 1);
    reader->book = book;
    reader->account = empty;
    return reader;
}

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (*text == *starts[i] && text_starts_with(text, starts[i]))
            return true;
    return false;
}

static struct rule_match match(struct account_reader *reader, const char *text, enum place place)
{
    const struct rule_match found = rulebook_match(reader->book, text, place);
    struct account *account = &reader->account;
    if (found.accused >= 0)
        account->accused = found.accused;
    if (found.rule && found.rule->category == CATEGORY_COLLECTIVE_TIMEOUT) {
        const char *type = strstr(text, "OpType=");
        account->operation = type ? type : account->operation;
        account->collective = MAX(account->collective, number_after(text, "SeqNum"));
        account->collective = MAX(account->collective, number_after(text, "enqueued NCCL work"));
    }
    return found;
}

/* Among errors of one role, any category says more than none, and a broken GPU explains the rest.
 */
static int telling(const struct error_rule *rule)
{
    return (rule->category != CATEGORY_UNKNOWN) + (rule->category == CATEGORY_GPU_HARDWARE);
}

bool says_more_than(const struct error_rule *rule, const struct error_rule *known)
{
    if (rule->is_sites != known->is_sites)
        return rule->is_sites;
    return rule->role != known->role ? rule->role > known->role : telling(rule) > telling(known);
}

static void note_error(struct account_reader *reader, struct clue clue)
{
    const struct clue *known = &reader->account.error;
    if (known->rule && reader->error_age < AGE_OF_INFO) {
        /* A process that has failed often crashes on its way out. */
        if (clue_category(&clue) == CATEGORY_SEGFAULT && clue_has_role(known, ROLE_VICTIM))
            return;
        const bool is_alike = clue.rule->category == known->rule->category;
        if (!(is_alike ? rule_outranks : says_more_than)(clue.rule, known->rule))
            return;
    }
    reader->account.error = clue;
    reader->error_age = 0;
}

static void end_link(struct chain *chain)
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
        if (!chain->root.text || (link.rule->is_sites && !chain->root.rule->is_sites))
            chain->root = link;
    } else if (link.rule && link.rule->category != CATEGORY_USER_EXCEPTION &&
               (!chain->symptom.text || !says_more_than(chain->symptom.rule, link.rule))) {
        chain->symptom = link;
    }
}

/* A broken connection is a problem of what it was for, and so is whatever a library raises from
 * within that no rule knows, unless it rejects its arguments. */
static bool is_the_librarys(const struct chain *chain, const struct clue *cause)
{
    if (chain->library->category == CATEGORY_SHM_TOO_SMALL)
        return clue_category(cause) == CATEGORY_DISK_FULL; /* which is how /dev/shm puts it */
    if (clue_category(cause) == CATEGORY_NETWORK_ERROR)
        return !clue_explains(cause) || chain->library->category == CATEGORY_STORAGE_ERROR;
    return chain->was_raised_in_library && !clue_category(cause) &&
           !text_starts_with(cause->text, "ValueError") &&
           !text_starts_with(cause->text, "AssertionError");
}

static struct clue cause_of(const struct chain *chain)
{
    if (!chain->last.text)
        return chain->wrapper;
    struct clue cause = chain->root.text ? chain->root : chain->symptom.text ? chain->symptom : chain->last;
    if (chain->library && is_the_librarys(chain, &cause))
        cause.rule = chain->library;
    return cause;
}

/* A launcher's exception follows a victim's, and that follows the culprit's. */
static int firstness(const struct clue *cause)
{
    if (!cause->text)
        return -1;
    if (clue_has_role(cause, ROLE_WRAPPER))
        return 0;
    if (clue_has_role(cause, ROLE_VICTIM))
        return 1;
    return clue_has_role(cause, ROLE_VAGUE) ? 2 : 3;
}

static void end_chain(struct account_reader *reader)
{
    struct chain *chain = &reader->chain;
    struct exception *known = &reader->account.exception;
    reader->position = OUTSIDE;
    if (!chain->is_open)
        return;
    end_link(chain);
    const struct exception raised = {cause_of(chain), chain->outermost, chain->ended_training,
                                     chain->is_cut};
    if (known->ended_training || !raised.cause.text) {
        /* What follows the end of training is the noise of shutting down. */
    } else if (chain->is_aside) {
        if (clue_explains(&raised.cause))
            note_error(reader, raised.cause);
    } else if (raised.ended_training || reader->exception_age >= AGE_OF_INFO ||
               firstness(&raised.cause) >= firstness(&known->cause)) {
        if (clue_explains(&known->cause) && reader->exception_age < AGE_OF_INFO)
            note_error(reader, known->cause);
        *known = raised;
        reader->exception_age = 0;
    }
    *chain = (struct chain){0};
}

/* Continues the chain if the lines before announced that, and otherwise starts one. */
static void begin_link(struct account_reader *reader)
{
    struct chain *chain = &reader->chain;
    if (!chain->is_continued) {
        end_chain(reader);
        *chain = (struct chain){.is_open = true,
                                .ended_training = reader->next_ends_training,
                                .is_aside = reader->next_is_aside};
        reader->next_ends_training = reader->next_is_aside = false;
    }
    end_link(chain);
    chain->is_continued = false;
    reader->position = IN_FRAMES;
}

static void read_exception(struct account_reader *reader, struct clue clue, bool has_its_name)
{
    struct chain *chain = &reader->chain;
    end_link(chain);
    chain->place =
        !has_its_name || text_starts_with(clue.text, "ray.") ? IN_RAYS_EXCEPTION : IN_EXCEPTION;
    clue.rule = match(reader, clue.text, chain->place).rule;
    chain->link = clue;
    chain->outermost = clue.text;
    chain->message_lines = 0;
    reader->position = IN_MESSAGE;
}

/* False if the line is no part of the message. */
static bool read_more_message(struct account_reader *reader, struct clue clue)
{
    struct chain *chain = &reader->chain;
    const bool is_wrapped = clue_has_role(&chain->link, ROLE_WRAPPER);
    if (!is_wrapped && ++chain->message_lines > MAX_MESSAGE_LINES)
        return false;
    if (line_level_of(clue.text))
        return false;
    const struct rule_match found = match(reader, clue.text, chain->place);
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

static void read_frame(struct account_reader *reader, struct clue clue)
{
    struct account *account = &reader->account;
    if (!reader->chain.is_open && account->has_crashed) {
        if (!account->crash_site.text)
            account->crash_site = clue;
        return;
    }
    if (!reader->chain.is_open)
        begin_link(reader); /* its heading was before the first line that we have */
    const struct error_rule *library = rulebook_match(reader->book, clue.text, IN_FRAME).rule;
    if (library)
        reader->chain.library = library;
    reader->chain.was_raised_in_library = library;
    reader->position = IN_FRAMES;
}

/* Whether the line announces a traceback, starts one, or joins two. */
static bool read_marker(struct account_reader *reader, const char *text)
{
    static const char *const joints[] = {"During handling", "The above exception was",
                                         "Original Traceback"};
    static const char *const asides[] = {"Exception ignored", "Exception in thread",
                                         "Error in atexit", "--- Logging error"};
    struct chain *chain = &reader->chain;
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
        end_chain(reader);
        reader->next_is_aside = true;
    } else if (strstr(text, "Error in training function")) {
        end_chain(reader);
        reader->next_ends_training = true;
        reader->next_is_aside = false;
    } else {
        return false;
    }
    return true;
}

/* The rest of a frame, of a line of code, or of a message whose start is gone. */
static void read_after_cut(struct account_reader *reader, struct clue clue)
{
    struct chain *chain = &reader->chain;
    reader->position = IN_FRAMES;
    if (strstr(clue.text, ", line ") || strstr(clue.text, "most recent call last"))
        return;
    const bool has_a_name = chain->last.text;
    if (!has_a_name || rulebook_match(reader->book, clue.text, IN_RAYS_EXCEPTION).rule)
        read_exception(reader, clue, false);
}

/* False if the line is no part of a traceback. */
static bool read_traceback(struct account_reader *reader, struct clue clue)
{
    const char *words = clue.text + strspn(clue.text, " \t|");
    const bool is_indented = words > clue.text;
    if (reader->position == AFTER_CUT) {
        read_after_cut(reader, clue);
        return true;
    }
    if (text_starts_with(words, "File \"")) {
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

static bool is_same_log(const struct output_line *line, const char *log_id)
{
    return line ? log_id && text_equal(line->log_id, log_id) : !log_id;
}

/* Two logs of one process may not be in order, so only the same log can undo a sure end. */
static void note_survival(struct account_reader *reader, const struct output_line *line)
{
    struct account *account = &reader->account;
    const struct output_line *raised_at = account->exception.cause.line;
    if (account->has_crashed && is_same_log(line, reader->log_of_crash)) {
        account->has_crashed = false;
        account->crash_site = (struct clue){0};
    }
    if (!account->has_crashed)
        account->error = (struct clue){0};
    if (account->exception.cause.text && (!account->exception.ended_training ||
                                          (raised_at && is_same_log(line, raised_at->log_id)))) {
        account->survived = account->exception;
        account->exception = (struct exception){0};
    }
    if (!account->has_crashed && !account->exception.cause.text) {
        account->accused = account->collective = -1;
        account->operation = NULL;
    }
}

static bool shows_no_finite_loss(const char *text)
{
    const char *loss = strcasestr(text, "loss");
    if (!loss)
        return false;
    loss += strlen("loss");
    loss += strspn(loss, " '\":=-");
    return !strncasecmp(loss, "nan", 3) || (!strncasecmp(loss, "inf", 3) && loss[3] != 'o');
}

static void note_progress(struct account_reader *reader, struct clue clue)
{
    static const char *const counters[] = {"step", "Step", "iter", "iteration", "Iter", "batch"};
    struct account *account = &reader->account;
    note_survival(reader, clue.line);
    account->last_progress = clue;
    account->has_diverged = shows_no_finite_loss(clue.text);
    int64_t step = -1;
    for (size_t i = 0; i < COUNT(counters) && step < 0; i++)
        step = number_after(clue.text, counters[i]);
    account->step = step < 0 ? account->step : step;
}

static void grow_older(struct account_reader *reader, unsigned by)
{
    struct account *account = &reader->account;
    if (account->has_crashed || account->exception.ended_training)
        return;
    reader->error_age += by;
    reader->exception_age += by;
    if (reader->error_age >= SURVIVED_AGE)
        account->error = (struct clue){0};
    if (reader->exception_age >= SURVIVED_AGE && account->exception.cause.text) {
        account->survived = account->exception;
        account->exception = (struct exception){0};
    }
}

/* A line that is known to be an error counts as an exception's message does, where that is sure. */
static struct rule_match match_line(struct account_reader *reader, const char *text,
                                    enum line_level level)
{
    if (level != LINE_UNMARKED && level != LINE_ERROR)
        return match(reader, text, IN_NOTICE);
    struct rule_match found = match(reader, text, IN_LOG);
    const bool is_statement = reader->expects_error || strstr(text, "what():");
    if (!is_statement && level != LINE_ERROR)
        return found;
    const struct clue raised = {text, .rule = match(reader, text, IN_RAYS_EXCEPTION).rule};
    const bool counts = is_statement ? raised.rule && raised.rule->role > ROLE_WRAPPER &&
                                           raised.rule->category != CATEGORY_USER_EXCEPTION
                                     : clue_explains(&raised);
    if (counts && rule_outranks(raised.rule, found.rule))
        found.rule = raised.rule;
    return found;
}

/* Once training has ended, an error is the noise of shutting down, unless it is the detail that
 * the exception lacked. */
static bool comes_too_late(const struct account *account, const struct clue *error)
{
    return account->exception.ended_training &&
           !(clue_has_role(&account->exception.cause, ROLE_VAGUE) && clue_explains(error));
}

static void read_other_line(struct account_reader *reader, struct clue clue)
{
    struct account *account = &reader->account;
    const enum line_level level = line_level_of(clue.text);
    const struct rule_match found = match_line(reader, clue.text, level);
    clue.rule = found.rule;
    if (clue_has_role(&clue, ROLE_HARMLESS))
        return;
    if (clue_has_role(&clue, ROLE_PROGRESS)) {
        note_progress(reader, clue);
    } else if (clue.rule) {
        if (!comes_too_late(account, &clue))
            note_error(reader, clue);
        if (found.is_fatal && !account->exception.ended_training) {
            account->has_crashed = true;
            reader->log_of_crash = clue.line ? clue.line->log_id : NULL;
        }
        return;
    } else if (level == LINE_TRACE || strchr(" \t", *clue.text)) {
        return;
    } else {
        grow_older(reader, level == LINE_INFO ? AGE_OF_INFO : level == LINE_UNMARKED);
    }
    if (!account->error.text && !account->exception.cause.text)
        account->last_words = clue;
}

void account_read(struct account_reader *reader, const char *text, const struct output_line *line)
{
    const struct clue clue = {text, line};
    struct account *account = &reader->account;
    if (!text[strspn(text, " \t\r")]) {
        /* In a log, what follows a blank line is no longer the message. */
        if (reader->position == IN_MESSAGE && line &&
            !clue_has_role(&reader->chain.link, ROLE_WRAPPER))
            reader->position = BETWEEN_LINKS;
        return;
    }
    if (!account->first_words.text)
        account->first_words = (struct clue){text + strspn(text, " \t"), line};
    if (text_starts_with(text, "A worker health check failed")) {
        end_chain(reader);
        account->has_vanished = true;
    }
    if (!read_traceback(reader, clue)) {
        /* Another thread's line can land among the frames. */
        if (reader->position != IN_FRAMES || reader->chain.link.text || !line_level_of(text))
            end_chain(reader);
        read_other_line(reader, clue);
    }
    reader->expects_error = false;
}

void account_expect_error(struct account_reader *reader)
{
    reader->expects_error = true;
}

const struct account *account_finish(struct account_reader *reader)
{
    if (!reader)
        return &empty;
    end_chain(reader);
    return &reader->account;
}
