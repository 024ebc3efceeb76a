/* Tasks as a tree. A task hangs under its actor, or else under the task that started it; an actor
 * hangs under the task that created it; siblings of one name are put in a group. */
#include <stdlib.h>

#include "api/ray/summaries.h"
#include "store/base/map.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define DRIVER_TASK_PREFIX "ffffffffffffffffffffffffffffffffffffffff"
#define ACTOR_PREFIX "actor:"

/* A longer chain goes on at the top, since neither our stack nor Python's parser is endless. */
enum { MAX_DEPTH = 100 };

struct branch {
    const char *key, *name, *type; /* no type: only named by others */
    int64_t milliseconds;          /* when it, or anything under it, was created; 0 if unknown */
    struct tally tally;
    struct branch *parent;
    struct branch **children;
    size_t child_count;
    size_t arrival; /* from 1; breaks ties */
    int depth;
};

struct tree {
    struct arena arena;
    struct map branches, actor_names;
    struct branch root;
    struct branch **tasks;
    size_t task_count, arrivals;
    struct task_totals *totals;
};

static void tree_release(struct tree *tree)
{
    arena_release(&tree->arena);
}

static struct branch *branch_of(struct tree *tree, const char *key)
{
    struct map_entry *entry = map_entry(&tree->branches, &tree->arena, key, strlen(key));
    if (!entry->value) {
        entry->value = ARENA_NEW(&tree->arena, struct branch, 1);
        ((struct branch *)entry->value)->key = entry->key;
    }
    return entry->value;
}

static void note_time(struct branch *branch, int64_t milliseconds)
{
    if (milliseconds && (!branch->milliseconds || milliseconds < branch->milliseconds))
        branch->milliseconds = milliseconds;
}

static struct branch *starter_of(struct tree *tree, const struct record *task)
{
    const char *parent = record_text(task, TASK_PARENT_TASK_ID);
    return !parent || text_starts_with(parent, DRIVER_TASK_PREFIX) ? &tree->root
                                                                   : branch_of(tree, parent);
}

/* An actor has many tasks, and each look-up may be a round trip. */
static bool recall_actor(struct ray *ray, struct tree *tree, const struct record *task,
                         const struct actor_names **names, struct error *err)
{
    struct arena *arena = &tree->arena;
    const struct value id = value_or(task->values[TASK_ACTOR_ID], value_text(""));
    struct map_entry *entry = map_entry(&tree->actor_names, arena, id.text, id.size);
    if (!entry->value) {
        struct actor_names found, *kept = entry->value = ARENA_NEW(arena, struct actor_names, 1);
        if (!find_actor_names(ray, task, &found, err))
            return false;
        *kept =
            (struct actor_names){value_copy(arena, found.name), value_copy(arena, found.repr_name),
                                 value_copy(arena, found.class_name)};
    }
    *names = entry->value;
    return true;
}

static void describe_actor(struct tree *tree, struct branch *branch, const struct record *creation,
                           const struct actor_names *actor)
{
    struct value name = value_or(creation->values[TASK_FUNC_OR_CLASS_NAME], value_text(""));
    name.size = (uint32_t)strcspn(name.text, ".");
    name = actor->repr_name.size ? actor->repr_name : value_or(actor->class_name, name);
    branch->name = arena_copy(&tree->arena, name.text, name.size);
    branch->type = "ACTOR";
    branch->parent = starter_of(tree, creation);
}

static bool add_task(struct ray *ray, const struct record *task, struct error *err)
{
    struct tree *tree = (struct tree *)ray->subject;
    const char *type = record_text(task, TASK_TYPE), *actor = record_text(task, TASK_ACTOR_ID);
    const struct state *state = kind_state(&task_kind, record_text(task, FIELD_STATUS));
    struct branch *branch = branch_of(tree, record_text(task, TASK_TASK_ID));
    if (!branch->type)
        ARENA_PUSH(&tree->arena, tree->tasks, tree->task_count) = branch;
    const struct actor_names *names;
    if (!recall_actor(ray, tree, task, &names, err))
        return false;
    branch->name = arena_string(&tree->arena, task_name(task, names, ray->arena));
    branch->type = arena_string(&tree->arena, type);
    note_time(branch, task->values[TASK_CREATION_TIME].integer / MILLISECOND);
    branch->tally.by_state[state ? state - task_kind.states : 0]++;
    task_totals_add(tree->totals, type, 1);

    const bool is_on_actor = actor && text_starts_with(type, "ACTOR_");
    branch->parent = is_on_actor
                         ? branch_of(tree, arena_printf(ray->arena, ACTOR_PREFIX "%s", actor))
                         : starter_of(tree, task);
    if (is_on_actor && text_equal(type, "ACTOR_CREATION_TASK"))
        describe_actor(tree, branch->parent, task, names);
    return true;
}

static void adopt(struct branch *parent, struct branch *child, struct arena *arena)
{
    ARENA_PUSH(arena, parent->children, parent->child_count) = child;
}

/* Hangs the branch in the tree, and before it those above it. As in Ray, one whose parent is not
 * among the tasks is left out. */
static void hang(struct tree *tree, struct branch *branch)
{
    struct branch **chain = NULL;
    size_t length = 0;
    for (; branch->type && !branch->arrival; branch = branch->parent) {
        branch->arrival = ++tree->arrivals;
        ARENA_PUSH(&tree->arena, chain, length) = branch;
    }
    while (length--) {
        struct branch *parent =
            chain[length]->parent->depth < MAX_DEPTH ? chain[length]->parent : &tree->root;
        chain[length]->depth = parent->depth + 1;
        adopt(parent, chain[length], &tree->arena);
    }
}

static int64_t count_states(const struct branch *branch, const char *first, const char *last)
{
    int64_t count = 0;
    const struct state *const end = kind_state(&task_kind, last);
    for (const struct state *state = kind_state(&task_kind, first); state <= end; state++)
        count += branch->tally.by_state[state - task_kind.states];
    return count;
}

enum { ORDER_KEYS = 6 };

/* What needs attention comes first: the running, the waiting, the failed; then the oldest. */
static void order_keys(const struct branch *branch, int64_t keys[ORDER_KEYS])
{
    keys[0] = -count_states(branch, "RUNNING", "RUNNING_IN_RAY_WAIT");
    keys[1] = -count_states(branch, "PENDING_ARGS_AVAIL", "PENDING_ARGS_FETCH");
    keys[2] = -count_states(branch, "FAILED", "FAILED");
    keys[3] = branch->milliseconds ? branch->milliseconds : INT64_MAX;
    keys[4] = !text_equal(branch->type, "ACTOR_CREATION_TASK");
    keys[5] = (int64_t)branch->arrival;
}

static int by_urgency(const void *left, const void *right)
{
    int64_t a[ORDER_KEYS], b[ORDER_KEYS];
    order_keys(*(struct branch *const *)left, a);
    order_keys(*(struct branch *const *)right, b);
    for (size_t i = 0; i < ORDER_KEYS; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static void sum_and_sort(struct branch *branch)
{
    for (size_t i = 0; i < branch->child_count; i++) {
        const struct branch *child = branch->children[i];
        for (size_t state = 0; state < task_kind.state_count; state++)
            branch->tally.by_state[state] += child->tally.by_state[state];
        note_time(branch, child->milliseconds);
    }
    if (branch->child_count > 1)
        qsort(branch->children, branch->child_count, sizeof(struct branch *), by_urgency);
}

static void arrange(struct branch *branch, struct arena *arena)
{
    struct map by_name = {0};
    for (size_t i = 0; i < branch->child_count; i++) {
        struct branch *child = branch->children[i];
        arrange(child, arena);
        struct map_entry *entry = map_entry(&by_name, arena, child->name, strlen(child->name));
        if (!entry->value) {
            struct branch *group = entry->value = ARENA_NEW(arena, struct branch, 1);
            *group = (struct branch){child->name, child->name, "GROUP", .arrival = child->arrival};
        }
        adopt(entry->value, child, arena);
    }
    branch->child_count = 0;
    for (const struct map_entry *entry = by_name.first; entry; entry = entry->next) {
        struct branch *group = entry->value;
        sum_and_sort(group);
        adopt(branch, group->child_count > 1 ? group : group->children[0], arena);
    }
    sum_and_sort(branch);
}

static void write_link(struct jw *out, const struct branch *branch)
{
    const bool is_actor = text_equal(branch->type, "ACTOR");
    if (text_equal(branch->type, "GROUP")) {
        jw_null(out);
        return;
    }
    jw_begin_object(out);
    jw_string(jw_key(out, "type"), is_actor ? "actor" : "task");
    jw_string(jw_key(out, "id"), branch->key + (is_actor ? strlen(ACTOR_PREFIX) : 0));
    jw_end_object(out);
}

static void write_children(struct jw *out, const struct branch *parent)
{
    jw_begin_array(out);
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct branch *branch = parent->children[i];
        jw_begin_object(out);
        jw_string(jw_key(out, "name"), branch->name);
        jw_string(jw_key(out, "key"), branch->key);
        jw_string(jw_key(out, "type"), branch->type);
        jw_key(out, "timestamp");
        if (branch->milliseconds)
            jw_int(out, branch->milliseconds);
        else
            jw_null(out);
        write_state_counts(out, &task_kind, &branch->tally);
        write_children(jw_key(out, "children"), branch);
        write_link(jw_key(out, "link"), branch);
        jw_end_object(out);
    }
    jw_end_array(out);
}

bool write_lineage(struct ray *ray, const struct query *tasks, struct task_totals *totals,
                   struct error *err)
{
    SCOPED(tree) tree = {.totals = totals};
    struct ray collector = *ray;
    collector.subject = &tree;
    if (!visit_all(&collector, *tasks, add_task, err))
        return false;
    for (size_t i = 0; i < tree.task_count; i++)
        hang(&tree, tree.tasks[i]);
    arrange(&tree.root, &tree.arena);
    write_children(ray->out, &tree.root);
    return true;
}
