/* What dodprof and its rewriter tell each other. Paths and source are bytes, so it is a GVariant.
 */
#pragma once
#include "core/profile/profile.h"
#include "rewrite/files/patch.h"
#include "rewrite/files/units.h"

struct request {
    struct profile *profile; /* its advice is the changes to apply */
    char **paths;            /* by change: the file that defines its type, or else "" */
    char *root, *project;
    GArray *units;
};

GBytes *request_encode(const struct request *request);
/* The result owns all that it points to. */
struct request *request_decode(GBytes *bytes, GError **error);
void request_free(struct request *request);
DEFINE_SCOPED(request, request_free)

/* A list of struct patch. */
GBytes *patches_encode(const GPtrArray *patches);
GPtrArray *patches_decode(GBytes *bytes, const char *root);
