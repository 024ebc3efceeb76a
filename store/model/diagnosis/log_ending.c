#include "store/model/diagnosis/log_ending.h"

#include "store/base/text.h"
#include "store/model/diagnosis/error_text.h"

/* A process has got over an error once it has printed three lines of INFO, or thirty others. */
enum { AGE_OF_INFO = 10, SURVIVED_AGE = 30 };

struct ending_reader {
    const struct rulebook *book;
    struct log_ending ending;
    struct traceback_reader traceback;
    unsigned error_age, exception_age;
    const char *log_of_crash;
    bool expects_error;
};

static const struct log_ending empty = {.details = NO_ERROR_DETAILS, .step = -1};

struct ending_reader *ending_reader_new(const struct rulebook *book, struct arena *arena)
{
    struct ending_reader *reader = ARENA_NEW(arena, struct ending_reader, 1);
    reader->book = book;
    reader->ending = empty;
    reader->traceback = (struct traceback_reader){book, &reader->ending.details};
    return reader;
}

static void note_error(struct ending_reader *reader, struct clue clue)
{
    const struct clue *known = &reader->ending.error;
    if (known->rule && reader->error_age < AGE_OF_INFO) {
        /* A process that has failed often crashes on its way out. */
        if (clue_category(&clue) == CATEGORY_SEGFAULT &&
            (clue_has_role(known, ROLE_VICTIM) ||
             (clue_has_role(&clue, ROLE_VAGUE) && clue_category(known) != CATEGORY_SEGFAULT &&
              known->rule->cause != CAUSE_WORKER_CRASHED)))
            return;
        const bool is_alike = clue.rule->category == known->rule->category;
        if (!(is_alike ? rule_outranks : says_more_than)(clue.rule, known->rule))
            return;
    }
    reader->ending.error = clue;
    reader->error_age = 0;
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

static void take_exception(struct ending_reader *reader)
{
    const struct exception raised = reader->traceback.ended;
    struct exception *known = &reader->ending.exception;
    reader->traceback.ended.cause.text = NULL;
    /* What follows the end of training is the noise of shutting down. */
    if (!raised.cause.text || known->ended_training)
        return;
    if (raised.is_aside) {
        if (clue_explains(&raised.cause))
            note_error(reader, raised.cause);
    } else if (known->cause.text && clue_has_role(&raised.cause, ROLE_WRAPPER) &&
               reader->exception_age < AGE_OF_INFO) {
        known->ended_training = raised.ended_training;
    } else if (raised.ended_training || reader->exception_age >= AGE_OF_INFO ||
               firstness(&raised.cause) >= firstness(&known->cause)) {
        if (clue_explains(&known->cause) && reader->exception_age < AGE_OF_INFO)
            note_error(reader, known->cause);
        *known = raised;
        reader->exception_age = 0;
    }
}

static bool is_same_log(const struct output_line *line, const char *log_id)
{
    return line ? log_id && text_equal(line->log_id, log_id) : !log_id;
}

/* Two logs of one process may not be in order, so only the same log can undo a sure end. */
static void note_survival(struct ending_reader *reader, const struct output_line *line)
{
    struct log_ending *ending = &reader->ending;
    const struct output_line *raised_at = ending->exception.cause.line;
    if (ending->has_crashed && is_same_log(line, reader->log_of_crash)) {
        ending->has_crashed = false;
        ending->crash_site = (struct clue){0};
    }
    if (!ending->has_crashed)
        ending->error = (struct clue){0};
    if (ending->exception.cause.text && (!ending->exception.ended_training ||
                                         (raised_at && is_same_log(line, raised_at->log_id)))) {
        ending->survived = ending->exception;
        ending->exception = (struct exception){0};
    }
    if (!ending->has_crashed && !ending->exception.cause.text)
        ending->details = (struct error_details)NO_ERROR_DETAILS;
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

static void note_progress(struct ending_reader *reader, struct clue clue)
{
    static const char *const counters[] = {"step", "Step", "iter", "iteration", "Iter", "batch"};
    struct log_ending *ending = &reader->ending;
    note_survival(reader, clue.line);
    ending->last_progress = clue;
    ending->has_diverged = shows_no_finite_loss(clue.text);
    int64_t step = -1;
    for (size_t i = 0; i < COUNT(counters) && step < 0; i++)
        step = number_after(clue.text, counters[i]);
    ending->step = step < 0 ? ending->step : step;
}

static void grow_older(struct ending_reader *reader, unsigned by)
{
    struct log_ending *ending = &reader->ending;
    if (ending->has_crashed || ending->exception.ended_training)
        return;
    reader->error_age += by;
    reader->exception_age += by;
    if (reader->error_age >= SURVIVED_AGE)
        ending->error = (struct clue){0};
    if (reader->exception_age >= SURVIVED_AGE && ending->exception.cause.text) {
        ending->survived = ending->exception;
        ending->exception = (struct exception){0};
    }
}

/* A line that is known to be an error counts as an exception's message does, where that is sure. */
static struct rule_match match_line(struct ending_reader *reader, const char *text,
                                    enum line_level level)
{
    if (level != LINE_UNMARKED && level != LINE_ERROR)
        return clue_match(reader->book, text, IN_NOTICE, &reader->ending.details);
    struct rule_match found = clue_match(reader->book, text, IN_LOG, &reader->ending.details);
    const bool is_statement =
        reader->expects_error || strstr(text, "what():") || strstr(text, "with exception:");
    if (!is_statement && level != LINE_ERROR)
        return found;
    const struct clue raised = {
        text,
        .rule = clue_match(reader->book, text, IN_RAYS_EXCEPTION, &reader->ending.details).rule};
    const bool counts = is_statement ? raised.rule && raised.rule->role > ROLE_WRAPPER &&
                                           raised.rule->category != CATEGORY_USER_EXCEPTION
                                     : clue_explains(&raised);
    if (counts && rule_outranks(raised.rule, found.rule))
        found.rule = raised.rule;
    return found;
}

/* Once training has ended, an error is the noise of shutting down, unless it is the detail that
 * the exception lacked. */
static bool comes_too_late(const struct log_ending *ending, const struct clue *error)
{
    return ending->exception.ended_training &&
           !(clue_has_role(&ending->exception.cause, ROLE_VAGUE) && clue_explains(error));
}

static void read_other_line(struct ending_reader *reader, struct clue clue)
{
    struct log_ending *ending = &reader->ending;
    const enum line_level level = line_level_of(clue.text);
    const struct rule_match found = match_line(reader, clue.text, level);
    clue.rule = found.rule;
    if (clue_has_role(&clue, ROLE_HARMLESS))
        return;
    if (clue_has_role(&clue, ROLE_PROGRESS)) {
        note_progress(reader, clue);
    } else if (clue.rule) {
        if (!comes_too_late(ending, &clue))
            note_error(reader, clue);
        if (found.is_fatal && !ending->exception.ended_training) {
            ending->has_crashed = true;
            reader->log_of_crash = clue.line ? clue.line->log_id : NULL;
        }
        return;
    } else if (level == LINE_TRACE || strchr(" \t", *clue.text)) {
        return;
    } else {
        grow_older(reader, level == LINE_INFO ? AGE_OF_INFO : level == LINE_UNMARKED);
    }
    if (!ending->error.text && !ending->exception.cause.text)
        ending->last_words = clue;
}

void ending_read(struct ending_reader *reader, const char *text, const struct output_line *line)
{
    const struct clue clue = {text, line};
    struct log_ending *ending = &reader->ending;
    const char *words = text + strspn(text, " \t\r");
    if (*words && !ending->first_words.text)
        ending->first_words = (struct clue){words, line};
    if (text_starts_with(text, "A worker health check failed")) {
        ending_finish(reader);
        ending->has_vanished = true;
    }
    /* A crash lists its stack with the innermost frame first. */
    if (ending->has_crashed && !reader->traceback.chain.is_open && traceback_frame(text)) {
        if (!ending->crash_site.text)
            ending->crash_site = (struct clue){traceback_frame(text), line};
        return;
    }
    const bool is_in_a_traceback = traceback_read(&reader->traceback, clue);
    take_exception(reader);
    if (!is_in_a_traceback)
        read_other_line(reader, clue);
    reader->expects_error &= !*words;
}

void ending_expect_error(struct ending_reader *reader)
{
    reader->expects_error = true;
}

const struct log_ending *ending_finish(struct ending_reader *reader)
{
    if (!reader)
        return &empty;
    traceback_end(&reader->traceback);
    take_exception(reader);
    return &reader->ending;
}
