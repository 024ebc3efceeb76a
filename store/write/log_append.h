/* Adds a piece to its log. For the store's own use. */
#pragma once

#include "store/chunks/log_piece.h"
#include "store/write/workset.h"

/* `max_log` is as in the store's options. A post may get ERROR_CONFLICT or ERROR_DAMAGED. */
bool log_append(struct workset *set, const struct log_piece *piece, int64_t max_log,
                struct error *err);
