#include "store/write/workset.h"

#include "store/base/hash.h"
#include "store/base/log.h"
#include "store/model/kinds.h"
#include "store/model/notices.h"
#include "store/rows/earlier_reports.h"
#include "store/write/outbox.h"

/* A poll's row may be overtaken by so many unchanged ones, and still get its exact place. */
enum { IDLE_POLLS_KEPT = 16 };

static bool add_cluster_key(struct db *db, struct value id, int64_t *key, struct error *err)
{
    return db_get_int(db, "SELECT max(key) FROM cluster_keys", NO_ARGS, key, err) &&
           db_run(db, "INSERT INTO cluster_keys (key, id) VALUES (?1, ?2)",
                  ARGS(value_int(++*key), id), err);
}

struct known_cluster {
    int64_t key;
    kind_set asked, present; /* of its records */
};

static bool find_cluster(struct workset *set, const char **cluster, struct known_cluster **found,
                         struct error *err)
{
    if (!set->last_cluster || strcmp(set->last_cluster->key, *cluster) != 0)
        set->last_cluster = map_entry(&set->clusters, &set->arena, *cluster, strlen(*cluster));
    struct map_entry *known = set->last_cluster;
    *cluster = known->key;
    if ((*found = known->value))
        return true;
    const struct value id = value_text(*cluster);
    int64_t key = 0;
    if (!db_get_int(set->db, "SELECT key FROM cluster_keys WHERE id = ?1", ARGS(id), &key, err) ||
        (!key && !add_cluster_key(set->db, id, &key, err)))
        return false;
    *found = known->value = ARENA_NEW(&set->arena, struct known_cluster, 1);
    (*found)->key = key;
    return true;
}

bool workset_may_have(struct workset *set, const struct kind *kind, const char *cluster,
                      bool *may_have, struct error *err)
{
    const kind_set bit = kind_bit(kind);
    struct known_cluster *known;
    if (!find_cluster(set, &cluster, &known, err))
        return false;
    int64_t found = 0;
    if (!(known->asked & bit) &&
        !db_get_int(
            set->db,
            arena_printf(&set->arena, "SELECT 1 FROM %s WHERE cluster = ?1 LIMIT 1", kind->name),
            ARGS(value_int(known->key)), &found, err))
        return false;
    known->asked |= bit;
    known->present |= found ? bit : 0;
    *may_have = known->present & bit;
    return true;
}

static int64_t change_time(const struct record *record)
{
    const struct report *last = record_last_transition(record);
    return last ? last->time : 0;
}

/* Says whether the entry is new, and so still has to be loaded. */
static bool find_entry(struct workset *set, const struct kind *kind, const char *cluster,
                       const char *id, struct entry **entry, bool *is_new, struct error *err)
{
    struct known_cluster *known = NULL;
    if (cluster && !find_cluster(set, &cluster, &known, err))
        return false;
    const struct row_key key = {.cluster = known ? known->key : 0};
    if (known)
        known->present |= kind_bit(kind);

    const int64_t prefix[] = {(int64_t)(intptr_t)kind, key.cluster};
    set->scratch.size = 0;
    buffer_append(&set->scratch, prefix, sizeof prefix);
    buffer_puts(&set->scratch, id);
    struct map_entry *slot =
        map_entry(&set->entries, &set->arena, set->scratch.data, set->scratch.size);
    *is_new = !slot->value;
    if (*is_new) {
        struct entry *added = slot->value = ARENA_NEW(&set->arena, struct entry, 1);
        added->key = key;
        added->record = record_new(kind, cluster, slot->key + sizeof prefix, &set->arena);
    }
    *entry = slot->value;
    return true;
}

static void note_stored(struct entry *entry)
{
    entry->stored = entry->record;
    entry->stored_change_time = change_time(&entry->record);
    entry->stored_restarts = count_restarts(&entry->record);
}

/* A record may be met in every transaction, and one line says as much as a thousand. */
static void log_damage_once(const struct error *damage)
{
    static _Thread_local uint64_t logged[256];
    const uint64_t hash = hash_bytes(0, damage->message, strlen(damage->message));
    if (logged[hash % COUNT(logged)] != hash)
        log_error("%s", damage->message);
    logged[hash % COUNT(logged)] = hash;
}

static void note_loaded(struct entry *entry)
{
    struct error damage;
    if (!row_check_whole(&entry->record, &damage))
        log_damage_once(&damage);
    note_stored(entry);
}

static bool load(struct workset *set, struct entry *entry, struct error *err)
{
    const struct wanted_row row = {&entry->key, &entry->record};
    return db_is_remote(set->db) || !row.key->cluster
               ? rows_load(set->db, &set->sql, &row, 1, &set->arena, err)
               : row_load(set->db, row.key, row.record, &set->arena, err);
}

bool workset_get(struct workset *set, const struct kind *kind, const char *cluster, const char *id,
                 struct entry **entry, struct error *err)
{
    bool is_new;
    if (!find_entry(set, kind, cluster, id, entry, &is_new, err) ||
        (is_new && !load(set, *entry, err)))
        return false;
    if (is_new)
        note_loaded(*entry);
    return true;
}

static bool fetch_kind(struct workset *set, const struct kind *kind, struct entry **entries,
                       size_t count, struct error *err)
{
    struct wanted_row wanted[ROWS_PER_FETCH];
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i]->record.kind == kind)
            wanted[listed++] = (struct wanted_row){&entries[i]->key, &entries[i]->record};
        if (listed == COUNT(wanted) || (listed && i + 1 == count)) {
            if (!rows_load(set->db, &set->sql, wanted, listed, &set->arena, err))
                return false;
            listed = 0;
        }
    }
    return true;
}

bool workset_fetch(struct workset *set, const struct record_name *names, size_t count,
                   struct error *err)
{
    struct entry **added = NULL;
    size_t added_count = 0;
    if (!db_is_remote(set->db))
        return true;
    for (const struct record_name *name = names; name < names + count; name++) {
        struct entry *entry;
        bool is_new;
        if (!find_entry(set, name->kind, name->cluster, name->id, &entry, &is_new, err))
            return false;
        if (is_new)
            ARENA_PUSH(&set->arena, added, added_count) = entry;
    }
    for (size_t k = 0; k < kind_count; k++)
        if (!fetch_kind(set, all_kinds[k], added, added_count, err))
            return false;
    for (size_t i = 0; i < added_count; i++)
        note_loaded(added[i]);
    return true;
}

void workset_touch(struct workset *set, struct entry *entry)
{
    if (entry->record.damaged_part)
        return;
    entry->unfolded = true;
    if (entry->unsaved)
        return;
    entry->unsaved = true;
    entry->next_unsaved = NULL;
    *(set->first_unsaved ? &set->last_unsaved->next_unsaved : &set->first_unsaved) = entry;
    set->last_unsaved = entry;
}

bool workset_add(struct workset *set, struct entry *entry, const struct report *report,
                 bool *is_new, struct error *err)
{
    struct record *record = &entry->record;
    const bool removes = report->origin == ORIGIN_REMOVAL;
    if (!removes && !row_check_whole(record, err))
        return false;
    if (history_needs_earlier(&record->history, report)) {
        if (!earlier_reports_restore(set->db, record, &set->arena, err))
            return false;
        entry->has_stale_earlier = true;
    }
    *is_new = removes ? workset_erase(entry) : history_add(&record->history, report, &set->arena);
    if (*is_new)
        workset_touch(set, entry);
    return true;
}

bool workset_erase(struct entry *entry)
{
    entry->has_stale_earlier |= entry->record.damaged_part || entry->record.history.condensed_count;
    const bool existed = entry->record.damaged_part || !history_is_empty(&entry->record.history);
    entry->record.history = (struct history){0};
    entry->record.damaged_part = NULL;
    entry->unfolded = true;
    return existed;
}

const struct record *workset_record(struct workset *set, struct entry *entry)
{
    if (entry->unfolded)
        record_fold(&entry->record, &set->arena);
    entry->unfolded = false;
    return history_is_empty(&entry->record.history) ? NULL : &entry->record;
}

struct entry *workset_take_unsaved(struct workset *set)
{
    struct entry *entry = set->first_unsaved;
    if (entry) {
        set->first_unsaved = entry->next_unsaved;
        entry->unsaved = false;
    }
    return entry;
}

static bool shorten_history(struct workset *set, struct entry *entry, struct error *err)
{
    struct record *record = &entry->record;
    if (entry->has_stale_earlier && !earlier_reports_delete(set->db, record, err))
        return false;
    entry->has_stale_earlier = false;
    record_forget_idle_polls(record, IDLE_POLLS_KEPT, &set->arena);
    return earlier_reports_append(set->db, record, record_condense(record, &set->arena), err);
}

bool workset_save(struct workset *set, struct entry *entry, struct error *err)
{
    counters_replace(&set->counters, entry->key.cluster, entry->key.serial ? &entry->stored : NULL,
                     workset_record(set, entry));
    if (!outbox_note_change(set, entry, err) || !shorten_history(set, entry, err) ||
        !row_save(set->db, &set->sql, &entry->key, &entry->stored, &entry->record, &set->compressed,
                  err))
        return false;
    if (entry->key.serial)
        new_evidence_note_change(&set->evidence, &entry->stored, &entry->record);
    note_stored(entry);
    return true;
}

void workset_clear(struct workset *set)
{
    set->entries = set->clusters = set->compressed = (struct map){0};
    set->last_cluster = NULL;
    set->first_unsaved = NULL;
    arena_reset(&set->arena);
}

void workset_release(struct workset *set)
{
    arena_release(&set->arena);
    counters_release(&set->counters);
    new_evidence_release(&set->evidence);
    buffer_release(&set->scratch);
    sql_release(&set->sql);
}
