/* Finds the files that ship with the program, wherever it has been built, installed or moved. */
#pragma once

/* The path of a file beside the program, or in ../lib/dodprof from there; NULL if neither has it.
 * The caller frees it. */
char *installed_file(const char *name);
