/* The code that goes with advice other than a new struct, in each language. */
#include "analyzer/advice/wording.h"

/* C++ takes the C text where it has none of its own. */
static const struct {
    const char *c, *cxx, *rust, *go;
} SNIPPETS[SNIPPET_COUNT] = {
    [SNIPPET_ALIGNED_ALLOCATION] =
        {
            .c = "// malloc aligns to 16 bytes only, so allocate it like this.\n"
                 "#include <stdlib.h>\n"
                 "static inline $T *$N_alloc(size_t count) {\n"
                 "    return aligned_alloc($A, count * sizeof($T));\n"
                 "}\n",
            .cxx = "// From C++17 on, new and the containers honour this alignment; malloc does "
                   "not.\n",
            .rust = "",
            .go = "",
        },
    [SNIPPET_PARALLEL_ARRAYS] =
        {
            .c = "// Keep one array of each, and use the same index in all.\n",
            .rust = "// Keep one Vec of each, and use the same index in all.\n",
            .go = "// Keep one slice of each, and use the same index in all.\n",
        },
    [SNIPPET_PADDED_SLOT] =
        {
            .c = "// Use this in place of each $T: it has a cache line to itself.\n"
                 "struct $N_slot {\n"
                 "    _Alignas($A) __typeof__($T) value;\n"
                 "};\n",
            .cxx = "// Use this in place of each $T: it has a cache line to itself.\n"
                   "struct alignas($A) $N_slot {\n"
                   "    __typeof__($T) value;\n"
                   "};\n",
            .rust = "// Use this in place of each $T: it has a cache line to itself.\n"
                    "#[repr(align($A))]\n"
                    "pub struct Padded(pub $T);\n",
            .go = "// Use this for $M: its value has a cache line to itself.\n"
                  "type $NSlot struct {\n"
                  "    _     [$B]uint64\n"
                  "    value $T\n"
                  "    _     [$P]byte\n"
                  "}\n",
        },
    [SNIPPET_SHARDS] =
        {
            .c = "// $M\n"
                 "enum { $N_shard_count = 64 };\n"
                 "struct $N_shard {\n"
                 "    _Alignas($A) $T value;\n"
                 "} $N_shards[$N_shard_count];\n",
            .cxx = "// $M\n"
                   "struct alignas($A) $N_shard {\n"
                   "    $T value;\n"
                   "};\n"
                   "inline $N_shard $N_shards[64];\n",
            .rust = "// $M\n"
                    "#[repr(align($A))]\n"
                    "pub struct Shard(pub $T);\n"
                    "pub struct Shards(pub [Shard; 64]);\n",
            .go = "// $M\n"
                  "var $NShards [64]struct {\n"
                  "    value $T\n"
                  "    _     [$A]byte\n"
                  "}\n",
        },
    [SNIPPET_CACHED_COPY] =
        {
            .c = "// The writer publishes only when this is true; readers keep a copy between "
                 "looks.\n"
                 "static inline int $N_is_due(unsigned *unpublished) {\n"
                 "    return ++*unpublished % 64 == 0;\n"
                 "}\n",
            .rust = "// The writer publishes only when this is true; readers keep a copy between "
                    "looks.\n"
                    "pub fn $N_is_due(unpublished: &mut u32) -> bool {\n"
                    "    *unpublished = unpublished.wrapping_add(1);\n"
                    "    *unpublished % 64 == 0\n"
                    "}\n",
            .go = "// The writer publishes only when this is true; readers keep a copy between "
                  "looks.\n"
                  "func $NIsDue(unpublished *uint32) bool {\n"
                  "    *unpublished++\n"
                  "    return *unpublished%64 == 0\n"
                  "}\n",
        },
    [SNIPPET_CHUNKS] =
        {
            .c = "// Thread t works on the indices from $N_first(t, ...) up to $N_first(t + 1, "
                 "...).\n"
                 "// With OpenMP: schedule(static), or schedule(dynamic, $A).\n"
                 "#include <stddef.h>\n"
                 "static inline size_t $N_first(size_t thread, size_t threads, size_t count) {\n"
                 "    size_t batches = (count + $A - 1) / $A;\n"
                 "    size_t first = batches * thread / threads * $A;\n"
                 "    return first < count ? first : count;\n"
                 "}\n",
            .rust = "// Give each thread one of these slices.\n"
                    "pub fn $N_shares<T>(all: &mut [T], threads: usize) -> "
                    "std::slice::ChunksMut<'_, T> {\n"
                    "    let batches = all.len().div_ceil($A).div_ceil(threads).max(1);\n"
                    "    all.chunks_mut(batches * $A)\n"
                    "}\n",
            .go = "// Worker w takes the indices from $NFirst(w, ...) up to $NFirst(w+1, ...).\n"
                  "func $NFirst(worker, workers, count int) int {\n"
                  "    batches := (count + $A - 1) / $A\n"
                  "    if first := batches * worker / workers * $A; first < count {\n"
                  "        return first\n"
                  "    }\n"
                  "    return count\n"
                  "}\n",
        },
    [SNIPPET_TILES] =
        {
            .c = "// Put the loop over columns innermost. Where the order matters, go by strips:\n"
                 "#include <stddef.h>\n"
                 "static inline void $N_walk($T *cells, size_t rows, size_t columns,\n"
                 "                           void (*visit)($T *)) {\n"
                 "    for (size_t strip = 0; strip < columns; strip += $A)\n"
                 "        for (size_t row = 0; row < rows; row++)\n"
                 "            for (size_t column = strip; column < columns && column < strip + $A; "
                 "column++)\n"
                 "                visit(&cells[row * columns + column]);\n"
                 "}\n",
            .rust =
                "// Put the loop over columns innermost. Where the order matters, go by strips:\n"
                "pub fn $N_walk(cells: &mut [$T], columns: usize, mut visit: impl FnMut(&mut $T)) "
                "{\n"
                "    for strip in (0..columns).step_by($A) {\n"
                "        for row in cells.chunks_exact_mut(columns) {\n"
                "            row[strip..columns.min(strip + $A)].iter_mut().for_each(&mut visit);\n"
                "        }\n"
                "    }\n"
                "}\n",
            .go = "// Put the loop over columns innermost. Where the order matters, go by strips:\n"
                  "func $NWalk(cells []$T, rows, columns int, visit func(*$T)) {\n"
                  "    for strip := 0; strip < columns; strip += $A {\n"
                  "        for row := 0; row < rows; row++ {\n"
                  "            for column := strip; column < columns && column < strip+$A; "
                  "column++ {\n"
                  "                visit(&cells[row*columns+column])\n"
                  "            }\n"
                  "        }\n"
                  "    }\n"
                  "}\n",
        },
    [SNIPPET_PITCH] =
        {
            .c =
                "// Allocate and index rows by this pitch, which is an odd number of cache lines.\n"
                "#include <stddef.h>\n"
                "static inline size_t $N_pitch(size_t columns) {\n"
                "    return ((columns + $A - 1) / $A | 1) * $A;\n"
                "}\n",
            .rust =
                "// Allocate and index rows by this pitch, which is an odd number of cache lines.\n"
                "pub const fn $N_pitch(columns: usize) -> usize {\n"
                "    (columns.div_ceil($A) | 1) * $A\n"
                "}\n",
            .go =
                "// Allocate and index rows by this pitch, which is an odd number of cache lines.\n"
                "func $NPitch(columns int) int {\n"
                "    return ((columns+$A-1)/$A | 1) * $A\n"
                "}\n",
        },
    [SNIPPET_RELINK] =
        {
            .c = "// Copies a list of `count` nodes into one block, in the order in which it is "
                 "walked.\n"
                 "#include <stdlib.h>\n"
                 "static inline $T *$N_compact($T *head, size_t count) {\n"
                 "    $T *nodes = malloc(count * sizeof *nodes);\n"
                 "    for (size_t i = 0; nodes && i < count; i++, head = head->$M) {\n"
                 "        nodes[i] = *head;\n"
                 "        nodes[i].$M = i + 1 < count ? &nodes[i + 1] : NULL;\n"
                 "    }\n"
                 "    return nodes;\n"
                 "}\n",
            .cxx = "// Keep them in one of these, in the order in which they are walked, and drop "
                   "$M.\n"
                   "#include <vector>\n"
                   "using $N_list = std::vector<$T>;\n",
            .rust = "// Keep them in one of these, in the order in which they are walked, and drop "
                    "$M.\n"
                    "pub type List = Vec<$T>;\n",
            .go = "// Keep them in one of these, in the order in which they are walked, and drop "
                  "$M.\n"
                  "type $NList []$T\n",
        },
    [SNIPPET_ARRAY] =
        {
            .c = "// Keep them in one block, in the order of use, and link them by index if at "
                 "all.\n"
                 "#include <stddef.h>\n"
                 "struct $N_array {\n"
                 "    $T *items;\n"
                 "    size_t count, capacity;\n"
                 "};\n",
            .cxx = "// Keep them in one block, in the order of use. Sorted, it can stand in for a "
                   "map.\n"
                   "#include <vector>\n"
                   "template <class Item> using $N_array = std::vector<Item>;\n",
            .rust = "// Keep them in one block, in the order of use, and link them by index if at "
                    "all.\n"
                    "pub struct Arena<T> {\n"
                    "    pub items: Vec<T>,\n"
                    "}\n",
            .go = "// Keep them in one block, in the order of use, and link them by index if at "
                  "all.\n"
                  "type $NArray[Item any] []Item\n",
        },
    [SNIPPET_SORT_POINTERS] =
        {
            .c = "// Best keep the objects themselves in an array. Else, now and then:\n"
                 "// qsort(pointers, count, sizeof *pointers, $N_by_address);\n"
                 "#include <stdint.h>\n"
                 "static inline int $N_by_address(const void *left, const void *right) {\n"
                 "    uintptr_t a = (uintptr_t)*(void *const *)left, b = (uintptr_t)*(void *const "
                 "*)right;\n"
                 "    return (a > b) - (a < b);\n"
                 "}\n",
            .cxx = "// Best keep each concrete type by value in a vector of its own. Else, now and "
                   "then:\n"
                   "#include <algorithm>\n"
                   "#include <functional>\n"
                   "template <class Pointers> void $N_sort_by_address(Pointers &pointers) {\n"
                   "    std::sort(std::begin(pointers), std::end(pointers), std::less<>());\n"
                   "}\n",
            .rust = "// Best keep each concrete type by value in a Vec of its own. Else, now and "
                    "then:\n"
                    "pub fn $N_sort_by_address<T: ?Sized>(boxes: &mut [Box<T>]) {\n"
                    "    boxes.sort_unstable_by_key(|item| &**item as *const T as *const u8);\n"
                    "}\n",
            .go =
                "// Best keep the objects themselves in a slice. Else, with \"sort\" and "
                "\"unsafe\", now and then:\n"
                "func $NSortByAddress[Item any](all []*Item) {\n"
                "    sort.Slice(all, func(i, j int) bool {\n"
                "        return uintptr(unsafe.Pointer(all[i])) < uintptr(unsafe.Pointer(all[j]))\n"
                "    })\n"
                "}\n",
        },
    [SNIPPET_PREFETCH] =
        {
            .c = "// At the top of iteration i, where the loop goes on to use $M:\n"
                 "#define PREFETCH_AHEAD(i, count, address_at) \\\n"
                 "    ((i) + $A < (count) ? __builtin_prefetch(address_at((i) + $A)) : (void)0)\n",
            .rust = "// At the top of iteration i, pass what iteration i + $A will use of $M.\n"
                    "#[inline(always)]\n"
                    "pub fn prefetch<T>(item: *const T) {\n"
                    "    use std::arch::x86_64::{_mm_prefetch, _MM_HINT_T0};\n"
                    "    unsafe { _mm_prefetch::<_MM_HINT_T0>(item.cast()) }\n"
                    "}\n",
            .go = "// Go has no prefetch. Work in batches of $A, and first read each one's part of "
                  "$M\n"
                  "// in a short loop of its own, so that the misses overlap.\n",
        },
    [SNIPPET_HUGE_PAGES] =
        {
            .c = "// Allocate $M with this, before anything touches it.\n"
                 "#include <stdlib.h>\n"
                 "#include <sys/mman.h>\n"
                 "static inline void *$N_alloc_huge(size_t bytes) {\n"
                 "    size_t whole = (bytes + $A - 1) / $A * $A;\n"
                 "    void *block = aligned_alloc($A, whole);\n"
                 "    if (block)\n"
                 "        madvise(block, whole, MADV_HUGEPAGE);\n"
                 "    return block;\n"
                 "}\n",
            .rust = "// Call this on $M after Vec::with_capacity, before filling it.\n"
                    "pub fn $N_use_huge_pages<T>(items: &mut Vec<T>) {\n"
                    "    unsafe extern \"C\" {\n"
                    "        fn madvise(start: usize, length: usize, advice: i32) -> i32;\n"
                    "    }\n"
                    "    const MADV_HUGEPAGE: i32 = 14;\n"
                    "    let start = (items.as_ptr() as usize).next_multiple_of($A);\n"
                    "    let end = items.as_ptr() as usize + items.capacity() * "
                    "std::mem::size_of::<T>();\n"
                    "    unsafe { madvise(start, end.saturating_sub(start), MADV_HUGEPAGE) };\n"
                    "}\n",
            .go = "// With \"syscall\": memory for $M, which must hold no Go pointers.\n"
                  "func $NAllocHuge(bytes int) ([]byte, error) {\n"
                  "    block, err := syscall.Mmap(-1, 0, (bytes+$A-1)/$A*$A,\n"
                  "        syscall.PROT_READ|syscall.PROT_WRITE, "
                  "syscall.MAP_PRIVATE|syscall.MAP_ANON)\n"
                  "    if err != nil {\n"
                  "        return nil, err\n"
                  "    }\n"
                  "    return block, syscall.Madvise(block, syscall.MADV_HUGEPAGE)\n"
                  "}\n",
        },
};

const char *snippet_fill(struct profile *profile, enum snippet snippet, enum language language,
                         struct blanks blanks) {
    const char *text = language == LANGUAGE_RUST ? SNIPPETS[snippet].rust
                       : language == LANGUAGE_GO ? SNIPPETS[snippet].go
                                                 : SNIPPETS[snippet].c;
    if (language == LANGUAGE_CXX && SNIPPETS[snippet].cxx)
        text = SNIPPETS[snippet].cxx;
    g_autoptr(GString) code = g_string_new("");
    for (const char *at = text; *at; at++) {
        if (*at != '$')
            g_string_append_c(code, *at);
        else if (strchr("ABP", *++at))
            g_string_append_printf(code, "%" G_GUINT64_FORMAT,
                                   *at == 'A'   ? blanks.amount
                                   : *at == 'B' ? blanks.before
                                                : blanks.after);
        else
            g_string_append(code, *at == 'T'   ? blanks.type
                                  : *at == 'N' ? blanks.name
                                               : blanks.member);
    }
    return profile_lines(profile, code->str);
}
