/* A runledger to test: a real SQLite file and the real dispatcher, with a fixed clock and no
 * socket. With a URL in TEST_POSTGRES, it has a schema there in place of the file.
 *
 * All that these helpers return lives until the world ends. */
#pragma once

#include "api/http/call.h"
#include "store/base/arena.h"
#include "store/base/timestamp.h"
#include "store/store.h"
#include "tests/support/testing.h"

#include <jansson.h>

/* Tests count seconds from EPOCH, which is 2027-01-15T08:00:00Z. The clock starts at NOW. */
enum { EPOCH = 1800000000, NOW = 3600, GRACE = 30, LOST_AFTER = 600, STALL_AFTER = 600 };

struct world {
    const char *folder; /* removed when the world ends */
    struct store_options options;
    struct api api;
    struct arena arena;
    json_t *trees; /* owns the parsed replies */
    unsigned event_count;
    struct world *other;
    struct test_schema *schema; /* NULL on SQLite */
    bool was_tampered_with;
};

int world_setup(void **state);
int world_teardown(void **state);
#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_setup, world_teardown)

/* An empty world on the same clock, which ends with this one. */
struct world *another_world(struct world *world);

/* Stops it for good, so that the next can have its schema. */
void close_world(struct world *world);

void stop_store(struct world *world);
/* Stops it if need be, and opens it with `options` as they are now. */
void restart_store(struct world *world);

/* Moves the clock, and waits for the inference that falls due. */
void pass_seconds(struct world *world, int64_t seconds);

/* That many seconds after EPOCH, in nanoseconds and as replies spell it. */
int64_t time_at(int64_t seconds);
const char *time_text(struct world *world, int64_t seconds);

#define text_of(world, ...) arena_printf(&(world)->arena, __VA_ARGS__)
const char *repeated(struct world *world, const char *text, size_t times);

/* Tests write JSON with ' for ". */
const char *double_quoted(struct world *world, const char *text);

/* Fails the test unless the text is strict JSON. */
json_t *strict_json(struct world *world, const char *text, size_t size);

struct bytes {
    const char *data; /* with a NUL after its `size` bytes */
    size_t size;
};

struct bytes bytes_of(const char *text);
/* Unzips a file that is gzipped. */
struct bytes read_file(struct world *world, const char *path);
struct bytes gzipped(struct world *world, struct bytes plain);
bool bytes_contain(struct bytes bytes, const char *text);

/* The first column of each row, with spaces between. It reads a snapshot. */
const char *sql_column(struct world *world, const char *sql);

/* Changes the database behind the store's back. `value` is ?1. */
void sql_write(struct world *world, const char *sql, struct value value);
