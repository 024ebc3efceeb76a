#include "tests/support/testing.h"

#include "store/base/hash.h"

static void it_gives_what_release_0_1_0_stored(void **state)
{
    static const char bytes[] = "\xff"
                                "0123456789abcdef";
    assert_int_equal(hash_bytes(1, bytes, 0), 0xe1cb5cc8fdb8080b);
    assert_int_equal(hash_bytes(1, bytes, 3), 0x11332dda7b510458);
    assert_int_equal(hash_bytes(1, bytes, 9), 0xe69a0ccfd7fcc1b8);
    assert_int_equal(hash_bytes(1, bytes, 16), 0xac047e565f2a8ca3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_gives_what_release_0_1_0_stored)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
