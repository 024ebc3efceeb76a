/* Reads Python's tracebacks line by line, and finds the cause in a chain of them. Pure. */
#pragma once

#include "store/model/diagnosis/clue.h"

/* A chain of Python exceptions. */
struct exception {
    struct clue cause;     /* the link that says most */
    const char *outermost; /* the line of the one that was raised last */
    bool ended_training;   /* Ray Train said so, and thus it was not caught */
    bool is_aside;         /* of another thread or a destructor, which the process outlives */
    bool is_cut;           /* Ray left out its middle */
};

enum traceback_position {
    OUTSIDE,
    IN_FRAMES,
    AFTER_CUT,
    IN_MESSAGE,    /* which may have several lines */
    BETWEEN_LINKS, /* another traceback may continue the chain */
};

/* The exceptions of the traceback that is being read. */
struct exception_chain {
    struct clue link;    /* the one being read */
    struct clue root;    /* the first that explains */
    struct clue symptom; /* the best of those that are vague, or a victim's */
    struct clue last;    /* that is no wrapper */
    struct clue wrapper;
    const struct error_rule *library; /* that its frames show it to come from */
    const char *outermost;
    const char *assertion; /* the innermost frame's line of code, if it is an assert */
    size_t message_lines;
    enum place place;
    bool is_open, is_continued, is_cut, ended_training, was_raised_in_library;
    bool is_aside;      /* of another thread or a destructor, which the process outlives */
    bool promises_more; /* the message so far ends with a colon */
};

/* Set the first two members. The rest start as zeroes. */
struct traceback_reader {
    const struct rulebook *book;
    struct error_details *details;
    struct exception ended; /* by the last call, if its cause has a text; the caller clears it */
    struct exception_chain chain;
    enum traceback_position position;
    bool next_ends_training, next_is_aside;
};

/* False if the line is no part of a traceback. It then ends any that was open. */
bool traceback_read(struct traceback_reader *reader, struct clue line);

void traceback_end(struct traceback_reader *reader);

/* From its "File" on, if the line is a frame of a stack; otherwise NULL. */
const char *traceback_frame(const char *line);
