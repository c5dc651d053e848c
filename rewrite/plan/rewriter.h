#pragma once
#include "rewrite/files/exchange.h"

/* Runs dodprof-rewrite, and returns a struct patch for each change of the request. */
GPtrArray *rewriter_run(const struct request *request, GError **error);
