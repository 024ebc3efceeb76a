#include "store/rows/compression.h"

#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>

#include "store/base/buffer.h"

enum { LEVEL = 1, FRAME_LEVEL = 3, LARGEST_TEXT = 1 << 30 };

/* A value is too short to repeat itself, so it is compressed against what Ray always says. This is
 * part of the stored format: a change to any byte makes existing databases unreadable. */
static const char dictionary[] =
    "[{\"id\":\"1\",\"title\":\"Controller State\"},"
    "{\"id\":\"2\",\"title\":\"Controller Operation Time\"},"
    "{\"id\":\"3\",\"title\":\"Cumulative Checkpoint Report Time\"},"
    "{\"id\":\"4\",\"title\":\"CPU Usage\"},{\"id\":\"5\",\"title\":\"Total Memory Usage\"},"
    "{\"id\":\"7\",\"title\":\"GPU Usage\"},{\"id\":\"8\",\"title\":\"GPU Memory Usage\"},"
    "{\"id\":\"9\",\"title\":\"Disk Space Usage\"},{\"id\":\"12\",\"title\":\"Network "
    "Throughput\"}]"

    "{\"CPU_group_0_000000\":1,\"GPU_group_000000\":0.001,\"bundle_group_"

    "{\"serialized_runtime_env\":\"{\\\"env_vars\\\":{"
    "\\\"RAY_TRAIN_HEALTH_CHECK_INTERVAL_S\\\":\\\"[redacted]\\\","
    "\\\"RAY_WARN_BLOCKING_GET_INSIDE_ASYNC\\\":\\\"[redacted]\\\"}}\","
    "\"uris\":{\"working_dir_uri\":\"\",\"py_modules_uris\":[]},"
    "\"runtime_env_config\":{\"setup_timeout_seconds\":600,\"eager_install\":true,"
    "\"log_files\":[]}}"

    "The actor is dead because all references to the actor were removed including lineage ref "
    "count. The actor is dead because its owner has died. The actor is dead because its worker "
    "process has died. Worker exit type: SYSTEM_ERROR Worker exit detail: "
    "\"reason\":\"OUT_OF_SCOPE\"\"reason\":\"REF_DELETED\"\"reason\":\"WORKER_DIED\""
    "{\"actor_died_error_context\":{\"error_message\":\"The actor is dead because it was killed by "
    "`ray.kill`.\",\"owner_id\":\"\",\"owner_ip_address\":\"\",\"node_ip_address\":\"\",\"pid\":"
    ",\"name\":\"\",\"ray_namespace\":\"\",\"class_name\":\"RayTrainWorker\",\"actor_id\":\""
    "000000\",\"never_started\":false,\"reason\":\"RAY_KILL\"}}"

    "{\"component_type\":\"worker\",\"component_id\":\"\",\"node_ip_address\":\"\","
    "\"events\":[{\"start_time\":\"\",\"end_time\":\"\","
    "\"extra_data\":\"{}\",\"event_name\":\"task:deserialize_arguments\"},{\"start_time\":\"\","
    "\"extra_data\":\"{}\",\"event_name\":\"task:execute\"},{\"start_time\":\"\","
    "\"extra_data\":\"{}\",\"event_name\":\"task:store_outputs\"},{\"start_time\":\"\","
    "\"extra_data\":\"{\\\"name\\\": \\\"__init__\\\", \\\"task_id\\\": \\\"ffffffffffffffff"
    "000000\\\"}\",\"event_name\":\"task::\"}]}";

static ZSTD_CDict *compression_dictionary;
static ZSTD_DDict *decompression_dictionary;
static pthread_key_t contexts_key;

/* Dear to make, so each thread keeps its own. */
struct contexts {
    ZSTD_CCtx *compression;
    ZSTD_DCtx *decompression;
};

static void free_contexts(void *memory)
{
    struct contexts *contexts = memory;
    ZSTD_freeCCtx(contexts->compression);
    ZSTD_freeDCtx(contexts->decompression);
    free(contexts);
}

static void set_up(void)
{
    compression_dictionary = heap_check(ZSTD_createCDict(dictionary, strlen(dictionary), LEVEL));
    decompression_dictionary = heap_check(ZSTD_createDDict(dictionary, strlen(dictionary)));
    pthread_key_create(&contexts_key, free_contexts);
}

static const struct contexts *thread_contexts(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    struct contexts *contexts = pthread_getspecific(contexts_key);
    if (!contexts) {
        contexts = heap_alloc(sizeof *contexts);
        *contexts = (struct contexts){heap_check(ZSTD_createCCtx()), heap_check(ZSTD_createDCtx())};
        pthread_setspecific(contexts_key, contexts);
    }
    return contexts;
}

struct value value_compress(struct value text, struct arena *arena)
{
    if (!value_is_set(text))
        return text;
    if (text.size < SMALLEST_COMPRESSED)
        return value_bytes(text.text, text.size);
    ZSTD_CCtx *context = thread_contexts()->compression;
    char *frame = arena_alloc(arena, text.size);
    const size_t size = ZSTD_compress_usingCDict(context, frame, text.size, text.text, text.size,
                                                 compression_dictionary);
    return ZSTD_isError(size) ? value_bytes(text.text, text.size) : value_bytes(frame, size);
}

bool value_decompress(struct value *value, struct arena *arena)
{
    static const uint8_t magic[] = {0x28, 0xB5, 0x2F, 0xFD};
    const struct value stored = *value;
    if (!value_is_set(stored))
        return true;
    /* No UTF-8 starts as a frame does. */
    if (stored.size < sizeof magic || memcmp(stored.text, magic, sizeof magic) != 0) {
        *value = value_text_copy(arena, stored.text, stored.size);
        return true;
    }
    const unsigned long long size = ZSTD_getFrameContentSize(stored.text, stored.size);
    if (size > LARGEST_TEXT) /* as its errors are */
        return false;
    ZSTD_DCtx *context = thread_contexts()->decompression;
    char *text = arena_alloc(arena, size + 1);
    *value = (struct value){VALUE_TEXT, (uint32_t)size, .text = text};
    return ZSTD_decompress_usingDDict(context, text, size, stored.text, stored.size,
                                      decompression_dictionary) == size;
}

struct value frame_compress(const char *bytes, size_t size, struct arena *arena)
{
    ZSTD_CCtx *context = thread_contexts()->compression;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, FRAME_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
    SCOPED(buffer) frame = {0};
    const size_t room = ZSTD_compressBound(size);
    frame.size = ZSTD_compress2(context, buffer_reserve(&frame, room), room, bytes, size);
    heap_check(ZSTD_isError(frame.size) ? NULL : frame.data); /* nothing else can fail it */
    return value_bytes(arena_copy(arena, frame.data, frame.size), frame.size);
}

struct value frame_decompress(struct value frame, size_t limit, struct arena *arena)
{
    const unsigned long long size = ZSTD_getFrameContentSize(frame.text, frame.size);
    if (size > limit) /* as its errors are */
        return value_null();
    char *bytes = arena_alloc(arena, size + 1);
    const size_t given =
        ZSTD_decompressDCtx(thread_contexts()->decompression, bytes, size, frame.text, frame.size);
    return given == size ? value_bytes(bytes, size) : value_null();
}
