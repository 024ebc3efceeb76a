/* Hands libFuzzer's inputs to a target. */
#include "tests/fuzz/fuzz.h"

#include "store/base/log.h"

#include <signal.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    log_configure(LOG_ERROR, false);
    return setenv("CMOCKA_TEST_ABORT", "1", true);
}

/* libFuzzer's watchdog, which is set after initialisation, must not cut short a wait for the
 * writer. */
static void resume_after_alarms(void)
{
    struct sigaction action;
    sigaction(SIGALRM, NULL, &action);
    action.sa_flags |= SA_RESTART;
    sigaction(SIGALRM, &action, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    resume_after_alarms();
    SCOPED(arena) arena = {0};
    fuzz((const char *)data, size, &arena);
    return 0;
}
