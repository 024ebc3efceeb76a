/* `import --run`: TensorBoard's files, as the series of one run. */
#pragma once

#include "server/ingest/sink.h"

/* `store` is the sink's, or NULL with --server. Gives the command's exit status. */
int import_scalars(const struct options *options, struct store *store, struct sink *sink);
