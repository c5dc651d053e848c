/* Makes the tool one file that needs nothing of Valgrind's at run time: neither its launcher nor
 * its preloaded library. It also keeps the core from reading debug information. */
#pragma once

/* Call it once the target's stack is built, and before the target runs. */
void standalone_prepare_target(void);
