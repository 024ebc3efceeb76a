/* Messages for Slack's incoming webhooks. */
#pragma once

#include "store/model/notices.h"

/* `failure` is JSON, and may be null. */
const char *slack_message(const struct notice_type *type, const struct record *record,
                          struct value failure, const char *dashboard_url, struct arena *arena);
const char *slack_test_message(const char *dashboard_url, struct arena *arena);
