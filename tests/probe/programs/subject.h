/* What the subject program and its tests agree on. */
#pragma once

/* The subject maps its shared line here, so that tests know the addresses. */
#define SUBJECT_LINE 0x200000000ULL

enum {
    COUNTER_OFFSET = 0,     /* 8 bytes, which one thread keeps adding to */
    LIMIT_OFFSET = 44,      /* 4 bytes, which another only reads */
    SUBJECT_TLS_MAX = 4096, /* its thread-local lies no further from the thread pointer */
};
