#include "store/workset.h"

static bool add_cluster_key(struct db *db, struct value id, int64_t *key, struct error *err)
{
    return db_get_int(db, "SELECT max(key) FROM cluster_keys", NO_ARGS, key, err) &&
           db_run(db, "INSERT INTO cluster_keys (key, id) VALUES (?1, ?2)",
                  ARGS(value_int(++*key), id), err);
}

static bool find_cluster_key(struct workset *set, const char **cluster, int64_t *key,
                             struct error *err)
{
    struct map_entry *known =
        map_entry(&set->cluster_keys, &set->arena, *cluster, strlen(*cluster));
    *cluster = known->key;
    if (known->value) {
        *key = *(int64_t *)known->value;
        return true;
    }
    const struct value id = value_text(*cluster);
    if (!db_get_int(set->db, "SELECT key FROM cluster_keys WHERE id = ?1", ARGS(id), key, err) ||
        (!*key && !add_cluster_key(set->db, id, key, err)))
        return false;
    known->value = memcpy(ARENA_NEW(&set->arena, int64_t, 1), key, sizeof *key);
    return true;
}

static int64_t change_time(const struct record *record)
{
    const struct report *last = record_last_transition(record);
    return last ? last->time : 0;
}

bool workset_get(struct workset *set, const struct kind *kind, const char *cluster, const char *id,
                 struct entry **entry, struct error *err)
{
    struct row_key key = {0};
    if (cluster && !find_cluster_key(set, &cluster, &key.cluster, err))
        return false;

    const int64_t prefix[] = {(int64_t)(intptr_t)kind, key.cluster};
    set->scratch.size = 0;
    buffer_append(&set->scratch, prefix, sizeof prefix);
    buffer_puts(&set->scratch, id);
    struct map_entry *slot =
        map_entry(&set->entries, &set->arena, set->scratch.data, set->scratch.size);
    if (!slot->value) {
        struct record record = record_new(kind, cluster, slot->key + sizeof prefix, &set->arena);
        if (!row_load(set->db, &set->sql, &key, &record, &set->arena, err))
            return false;
        struct entry *loaded = ARENA_NEW(&set->arena, struct entry, 1);
        *loaded = (struct entry){key, record, record, .stored_change_time = change_time(&record)};
        slot->value = loaded;
    }
    *entry = slot->value;
    return true;
}

void workset_touch(struct workset *set, struct entry *entry)
{
    entry->unfolded = true;
    if (entry->unsaved)
        return;
    entry->unsaved = true;
    entry->next_unsaved = NULL;
    *(set->first_unsaved ? &set->last_unsaved->next_unsaved : &set->first_unsaved) = entry;
    set->last_unsaved = entry;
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

bool workset_save(struct workset *set, struct entry *entry, struct error *err)
{
    counters_replace(&set->counters, entry->key.cluster, entry->key.serial ? &entry->stored : NULL,
                     workset_record(set, entry));
    if (!row_save(set->db, &set->sql, &entry->key, &entry->stored, &entry->record, err))
        return false;
    entry->stored = entry->record;
    entry->stored_change_time = change_time(&entry->record);
    return true;
}

void workset_clear(struct workset *set)
{
    set->entries = set->cluster_keys = (struct map){0};
    set->first_unsaved = NULL;
    arena_reset(&set->arena);
}

void workset_release(struct workset *set)
{
    arena_release(&set->arena);
    counters_release(&set->counters);
    buffer_release(&set->scratch);
    sql_release(&set->sql);
}
