/* Merges the small chunks that live logs arrive in, and pairs long logs. */
#pragma once

#include "server/background/periodic.h"

bool compaction_start(struct periodic *thread, struct store *store, struct error *err);
