/* Which of the errors of a failure's processes caused the others, and whose it is. Pure. */
#pragma once

#include "store/model/diagnosis/process_error.h"

struct first_cause {
    struct finding finding;
    enum weight weight;
    bool was_raised;
    bool is_guess; /* no rule knows the exception, so it passes for the user's */
};

/* Deaths are considered if `failed`, the record, is not NULL. */
struct first_cause find_first_cause(const struct failed_processes *all, const struct record *failed,
                                    struct arena *arena);
