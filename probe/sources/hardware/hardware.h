/* The `hardware` source: the CPU's own samples of loads and stores, from Intel PEBS or AMD IBS. */
#pragma once
#include "probe/target/session.h"

/* An environment variable that names a folder to use in place of sysfs's list of PMUs. */
#define PMU_FOLDER_VARIABLE "DODPROF_PMU_DIR"

bool hardware_available(GError **error);
bool hardware_record(struct session *session, enum transport transport, GError **error);
