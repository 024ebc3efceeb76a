/* Hands a target the files named on the command line, each as a test. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <sys/stat.h>

static void replay(void **path)
{
    SCOPED(arena) arena = {0};
    struct stat status;
    assert_int_equal(stat(*path, &status), 0);
    const size_t size = (size_t)status.st_size;
    char *data = arena_alloc(&arena, size);
    FILE *file = fopen(*path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(data, 1, size, file), size);
    fclose(file);
    fuzz(data, size, &arena);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        fprintf(stderr, "usage: %s SEED...\n", arguments[0]);
        return 2;
    }
    SCOPED(arena) arena = {0};
    struct CMUnitTest *tests = ARENA_NEW(&arena, struct CMUnitTest, count - 1);
    for (int i = 1; i < count; i++)
        tests[i - 1] = (struct CMUnitTest){arguments[i], replay, .initial_state = arguments[i]};
    return _cmocka_run_group_tests("seeds", tests, (size_t)count - 1, NULL, NULL);
}
