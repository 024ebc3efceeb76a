#include "api/events/source.h"
#include "api/events/sources/run_settings.h"
#include "store/model/kinds.h"

static const struct binding run_bindings[] = {
    {FIELD_ID, {"id"}},
    {FIELD_STATUS, {"status"}},
    {FIELD_START_TIME, {"start_time_ns"}},
    {FIELD_END_TIME, {"end_time_ns"}},
    {RUN_NAME, {"name"}},
    {RUN_JOB_ID, {"job_id"}},
    {RUN_CONTROLLER_ACTOR_ID, {"controller_actor_id"}},
    {RUN_STATUS_DETAIL, {"status_detail"}, KEEPS_ZERO},
    {RUN_RAY_TRAIN_VERSION, {"ray_train_version"}},
    {RUN_SCHEMA_VERSION, {"schema_version"}},
    {RUN_CONTROLLER_LOG_FILE_PATH, {"controller_log_file_path"}, KEEPS_ZERO},
    {RUN_FRAMEWORK_VERSIONS, {"framework_versions"}},
    {RUN_SETTINGS, {"run_settings"}},
    {RUN_PANELS, {"train_run_panels"}},
    {RUN_WORKER_PANELS, {"train_worker_panels"}},
};

static void write_binary_forms(struct writing *writing)
{
    Runledger__ExportTrainRunEventData *run = writing->payload;
    struct arena *arena = writing->mapping->arena;
    for (size_t i = 0; i < run->n_framework_versions; i++) {
        Runledger__ExportTrainRunEventData__BinaryFrameworkVersionsEntry *version =
            slot_add_message(slot_find(&run->base, (field_path){"binary_framework_versions"}),
                             arena);
        version->key = run->framework_versions[i]->key;
        version->value = run->framework_versions[i]->value;
    }
    run->binary_run_settings =
        run_settings_message(writing->item->report.values[RUN_SETTINGS], writing->mapping);
}

const struct source run_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_TRAIN_RUN,
    "train_run_event_data",
    &run_kind,
    {SLICE(run_bindings)},
    .write = write_binary_forms,
};

static const struct binding attempt_bindings[] = {
    {FIELD_ID, {"attempt_id"}},
    {FIELD_STATUS, {"status"}},
    {FIELD_START_TIME, {"start_time_ns"}},
    {FIELD_END_TIME, {"end_time_ns"}},
    {ATTEMPT_RUN_ID, {"run_id"}},
    {ATTEMPT_STATUS_DETAIL, {"status_detail"}, KEEPS_ZERO},
    {ATTEMPT_RAY_TRAIN_VERSION, {"ray_train_version"}},
    {ATTEMPT_SCHEMA_VERSION, {"schema_version"}},
    {ATTEMPT_RESOURCES, {"resources"}},
};

static const struct binding worker_fields[] = {
    {FIELD_STATUS, {"status"}},
    {WORKER_WORLD_RANK, {"world_rank"}, KEEPS_ZERO},
    {WORKER_LOCAL_RANK, {"local_rank"}, KEEPS_ZERO},
    {WORKER_NODE_RANK, {"node_rank"}, KEEPS_ZERO},
    {WORKER_ACTOR_ID, {"actor_id"}},
    {WORKER_NODE_ID, {"node_id"}},
    {WORKER_NODE_IP, {"node_ip"}},
    {WORKER_PID, {"pid"}},
    {WORKER_GPU_IDS, {"gpu_ids"}},
    {WORKER_RESOURCES, {"resources"}},
    {WORKER_LOG_FILE_PATH, {"log_file_path"}, KEEPS_ZERO},
};
static const struct bindings worker_bindings = {SLICE(worker_fields)};

/* Notes come in the order of their workers, for those that have any. */
static bool read_worker(struct reading *reading,
                        const Runledger__ExportTrainRunAttemptEventData__TrainWorker *message,
                        size_t *next_note, struct error *err)
{
    const Runledger__ExportEvent *event = reading->event;
    struct arena *arena = &reading->batch->arena;
    const Runledger__Inference *inferred = NULL;
    const json_t *extra = NULL;
    if (*next_note < event->n_workers &&
        event->workers[*next_note]->world_rank == message->world_rank) {
        inferred = event->workers[*next_note]->inferred;
        extra =
            json_member(json_array_get(json_member(reading->json, "workers"), *next_note), "extra");
        ++*next_note;
    }

    struct report worker = report_new(&worker_kind, NULL, NULL, 0, arena);
    bool status_given;
    if (!bindings_read(worker_bindings, &message->base, &worker, reading->mapping, arena, err) ||
        !extra_read(&worker, extra, &status_given, arena, err))
        return false;
    worker_join_attempt(&worker, &reading->report, arena);
    /* Its reported status is dated by the inference, but its other fields are as of this event. */
    if (inferred && !event->inferred) {
        struct report fields = report_like(&worker, arena);
        fields.origin = worker.origin;
        fields.event = worker.event;
        for (field_id i = COMMON_FIELD_COUNT; i < worker_kind.field_count; i++)
            fields.values[i] = worker.values[i];
        if (worker.time > inferred->reported_time_ns)
            batch_add(reading->batch, fields);
    }
    /* An inferred event was never sent, so its own time is no time of a report. */
    if (event->inferred)
        worker.time = event->inferred->reported_time_ns;
    return (!worker.time && !inferred) || inference_read(reading->batch, worker, inferred, err);
}

static bool read_workers(struct reading *reading, struct error *err)
{
    const Runledger__ExportTrainRunAttemptEventData *attempt = reading->payload;
    for (size_t i = 0, next_note = 0; i < attempt->n_workers; i++)
        if (!read_worker(reading, attempt->workers[i], &next_note, err))
            return error_in_item(err, i) || error_in_member(err, "workers");
    return true;
}

static void write_worker(struct writing *writing, const struct export_item *worker)
{
    struct arena *arena = writing->mapping->arena;
    const struct report *report = &worker->report;
    field_set left_over = fields_to_export(report);
    void *message = slot_add_message(slot_find(writing->payload, (field_path){"workers"}), arena);
    bindings_write(worker_bindings, report, message, &left_over, writing->mapping);
    for (field_id time = FIELD_START_TIME; time <= FIELD_END_TIME; time++)
        if (value_equal(report->values[time], writing->item->report.values[time]))
            field_set_remove(&left_over, time);

    Runledger__Json *extra = extra_write(worker, left_over, arena);
    Runledger__Inference *inferred = inference_write(worker, arena);
    if (!extra && !inferred)
        return;
    Runledger__WorkerNotes *notes =
        slot_add_message(slot_find(&writing->event->base, (field_path){"workers"}), arena);
    notes->world_rank = (int32_t)report->values[WORKER_WORLD_RANK].integer;
    notes->extra = extra;
    notes->inferred = inferred;
}

static void write_workers(struct writing *writing)
{
    for (size_t i = 0; i < writing->item->worker_count; i++)
        write_worker(writing, &writing->item->workers[i]);
}

const struct source attempt_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_TRAIN_RUN_ATTEMPT,
    "train_run_attempt_event_data",
    &attempt_kind,
    {SLICE(attempt_bindings)},
    read_workers,
    write_workers,
};
