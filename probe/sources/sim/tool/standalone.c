#include "probe/sources/sim/tool/standalone.h"

#include "probe/sources/sim/tool/valgrind.h"

/* The linker sends the core's calls to these; see rules.mk. */
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names
HChar *__real_vgPlain_getenv(const HChar *name);

/* The core runs its launcher to follow an exec. By then the first thread may have ended, and
 * /proc/self/exe with it. */
HChar *__wrap_vgPlain_getenv(const HChar *name) {
    return VG_STREQ(name, "VALGRIND_LAUNCHER") ? "/proc/thread-self/exe"
                                               : __real_vgPlain_getenv(name);
}

/* The core's reader is slow, and gives up on clang's DWARF 5. */
ULong __wrap_vgPlain_di_notify_mmap(__attribute__((unused)) Addr start,
                                    __attribute__((unused)) Bool own_files,
                                    __attribute__((unused)) Int fd) {
    return 0;
}

/* The core would make the exec of a set-id program fail. Let that run outside the simulator. */
Bool __wrap_vgPlain_should_we_trace_this_child(const HChar *path,
                                               __attribute__((unused)) const HChar **argv) {
    struct vg_stat status;
    return sr_isError(VG_(stat)(path, &status)) || !(status.mode & (VKI_S_ISUID | VKI_S_ISGID));
}

/* On Arm the core's atomics come from libgcc, with a constructor that asks this and never runs. */
unsigned long __getauxval(__attribute__((unused)) unsigned long type) {
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

void *calloc(size_t count, size_t size) {
    return VG_(calloc)("dodprof", count, size);
}

void free(void *memory) {
    VG_(free)(memory);
}

void standalone_prepare_target(void) {
    HChar *preloads = VG_(getenv)("LD_PRELOAD");
    if (preloads) {
        const HChar *colon = VG_(strchr)(preloads, ':'), *own = colon ? colon + 1 : "";
        VG_(memmove)(preloads, own, VG_(strlen)(own) + 1);
    }
    VG_(prctl)(VKI_PR_SET_NAME, (Addr)VG_(basename)(VG_(args_the_exename)), 0, 0, 0);
}
