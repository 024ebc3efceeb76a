/* Hands libFuzzer's inputs to a target. */
#include "tests/fuzz/fuzz.h"

#include "store/base/log.h"

#include <stdlib.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    log_configure(LOG_ERROR, false);
    return setenv("CMOCKA_TEST_ABORT", "1", true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena) arena = {0};
    fuzz((const char *)data, size, &arena);
    return 0;
}
