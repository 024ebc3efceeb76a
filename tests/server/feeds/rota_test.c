#include "server/feeds/rota.h"

#include "store/base/macros.h"
#include "tests/support/testing.h"

enum { FOLDERS = 1000, SCANS_IN_A_ROUND = (FOLDERS + ROTA_IN_TURN - 1) / ROTA_IN_TURN };

/* The later a folder comes, the later it changed. */
struct disk {
    struct rota rota;
    struct rota_place places[FOLDERS];
    int64_t changed[FOLDERS];
    int looks[FOLDERS];
    struct arena arena;
};

static void disk_release(struct disk *disk)
{
    arena_release(&disk->arena);
}

static void fill(struct disk *disk)
{
    for (int i = 0; i < FOLDERS; i++) {
        disk->changed[i] = i + 1;
        rota_add(&disk->rota, &disk->places[i], &disk->arena);
        assert_true(disk->places[i].is_due);
        rota_note_look(&disk->places[i], disk->changed[i], 0);
    }
}

/* Gives the number of folders that it looked at. */
static int scan(struct disk *disk, int64_t now)
{
    int count = 0;
    rota_plan(&disk->rota, now);
    for (int i = 0; i < FOLDERS; i++) {
        if (disk->places[i].is_due) {
            rota_note_look(&disk->places[i], disk->changed[i], now);
            disk->looks[i]++;
            count++;
        }
    }
    return count;
}

static void a_scan_takes_the_newest_and_a_few_others_until_each_has_had_its_turn(void **state)
{
    SCOPED(disk) disk = {0};
    fill(&disk);
    for (int i = 0; i < SCANS_IN_A_ROUND; i++)
        assert_in_range(scan(&disk, 0), ROTA_IN_TURN, ROTA_IN_TURN + ROTA_NEWEST);
    for (int i = 0; i < FOLDERS; i++) {
        if (i < FOLDERS - ROTA_NEWEST)
            assert_in_range(disk.looks[i], 1, 2);
        else
            assert_int_equal(disk.looks[i], SCANS_IN_A_ROUND);
    }
}

static void any_number_that_were_seen_to_change_are_in_every_scan_for_a_while(void **state)
{
    enum { BUSY = 100 };
    SCOPED(disk) disk = {0};
    fill(&disk);
    for (int i = 0; i < BUSY; i++)
        disk.changed[i] += FOLDERS;
    for (int i = 0; i < SCANS_IN_A_ROUND; i++)
        scan(&disk, 0);
    scan(&disk, ROTA_BUSY_FOR - 1);
    for (int i = 0; i < BUSY; i++)
        assert_true(disk.places[i].is_due);
    assert_in_range(scan(&disk, ROTA_BUSY_FOR), ROTA_IN_TURN, ROTA_IN_TURN + ROTA_NEWEST);
}

static void folders_that_leave_cost_no_other_its_turn_and_may_come_back(void **state)
{
    SCOPED(disk) disk = {0};
    struct dice dice = {1};
    fill(&disk);
    for (int i = 0; i < SCANS_IN_A_ROUND; i++) {
        disk.places[dice_roll(&dice, FOLDERS)].has_left = true;
        scan(&disk, 0);
    }
    assert_true(disk.rota.count < FOLDERS);
    for (int i = 0; i < FOLDERS; i++) {
        assert_true(disk.looks[i] || !disk.places[i].is_member);
        rota_add(&disk.rota, &disk.places[i], &disk.arena);
    }
    assert_int_equal(disk.rota.count, FOLDERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scan_takes_the_newest_and_a_few_others_until_each_has_had_its_turn),
        cmocka_unit_test(any_number_that_were_seen_to_change_are_in_every_scan_for_a_while),
        cmocka_unit_test(folders_that_leave_cost_no_other_its_turn_and_may_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
