/* The kernel's perf interface, with what is newer than the oldest headers that we build with. */
#pragma once
#include <linux/perf_event.h>

/* These replace enumerators, where the header has them. */
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24)
#define PERF_SAMPLE_BRANCH_HW_INDEX (1U << 17)
#define PERF_SAMPLE_BRANCH_COUNTERS (1U << 19)

#ifndef PERF_RECORD_MISC_FORK_EXEC
#define PERF_RECORD_MISC_FORK_EXEC (1 << 13)
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_MEM_LVLNUM_L2_MHB
#define PERF_MEM_LVLNUM_L2_MHB 0x05
#endif
#ifndef PERF_MEM_LVLNUM_MSC
#define PERF_MEM_LVLNUM_MSC 0x06
#endif
#ifndef PERF_MEM_LVLNUM_CXL
#define PERF_MEM_LVLNUM_CXL 0x09
#endif
#ifndef PERF_MEM_SNOOPX_PEER
#define PERF_MEM_SNOOPX_PEER 0x02
#endif
