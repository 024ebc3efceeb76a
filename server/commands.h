#pragma once

#include "server/options.h"

extern const struct command serve_command, import_command, export_command;
