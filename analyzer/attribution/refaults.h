/* Tells pages that a program gives back and faults in again from those that it touches first. */
#pragma once
#include "core/recording/recording.h"

/* For each of the recording's faults, the part of those it stands for that are repeats. The caller
 * frees it. */
float *refaults_find(const struct recording *recording);
