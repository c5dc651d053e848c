/* The code that goes with advice other than a new struct, in each language. */
#include "analyzer/advice/wording.h"

static const char RUST_POOL[] =
    "// Keep them in one of these, and refer to them by index.\n"
    "pub struct Pool<T> {\n"
    "    items: Vec<T>,\n"
    "    spare: Vec<usize>,\n"
    "}\n"
    "impl<T> Pool<T> {\n"
    "    pub fn add(&mut self, item: T) -> usize {\n"
    "        let index = self.spare.pop().unwrap_or(self.items.len());\n"
    "        match self.items.get_mut(index) {\n"
    "            Some(old) => *old = item,\n"
    "            None => self.items.push(item),\n"
    "        }\n"
    "        index\n"
    "    }\n"
    "    pub fn release(&mut self, index: usize) {\n"
    "        self.spare.push(index);\n"
    "    }\n"
    "}\n";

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
            .c =
                "// Moves a list or a ring into one block, in the order of its walk, and returns "
                "the new head.\n"
                "// Each old node goes to `release`, which is free or NULL. Free the new ones as "
                "one, by the head.\n"
                "#include <stdint.h>\n"
                "#include <stdlib.h>\n"
                "static inline $T *$N_compact($T *head, void (*release)(void *)) {\n"
                "    size_t count = 0;\n"
                "    for ($T *at = head; at && (!count || at != head); at = at->$M)\n"
                "        count++;\n"
                "    $T **old = count ? malloc(count * sizeof *old) : NULL;\n"
                "    $T *nodes = old ? aligned_alloc(_Alignof($T), count * sizeof *nodes) : NULL;\n"
                "    for (size_t i = 0; nodes && i < count; i++) {\n"
                "        old[i] = i ? nodes[i - 1].$M : head;\n"
                "        nodes[i] = *old[i];\n"
                "        old[i]->$M = &nodes[i]; // where it has gone\n"
                "    }\n"
                "    for ($T *node = nodes; nodes && node < nodes + count; node++) {\n"
                "        $T **links[] = {$L};\n"
                "        for (size_t i = 0; i < sizeof links / sizeof *links; i++)\n"
                "            if (*links[i] && (uintptr_t)(*links[i])->$M - (uintptr_t)nodes < "
                "count * sizeof *nodes)\n"
                "                *links[i] = (*links[i])->$M;\n"
                "    }\n"
                "    for (size_t i = 0; nodes && release && i < count; i++)\n"
                "        release(old[i]);\n"
                "    free(old);\n"
                "    return nodes ? nodes : head;\n"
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
                    "    #[cfg(target_arch = \"x86_64\")]\n"
                    "    unsafe {\n"
                    "        use std::arch::x86_64::{_mm_prefetch, _MM_HINT_T0};\n"
                    "        _mm_prefetch::<_MM_HINT_T0>(item.cast());\n"
                    "    }\n"
                    "    #[cfg(target_arch = \"aarch64\")]\n"
                    "    unsafe {\n"
                    "        std::arch::asm!(\"prfm pldl1keep, [{}]\", in(reg) item, "
                    "options(nostack));\n"
                    "    }\n"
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
    [SNIPPET_HUGE_HEAP] =
        {
            .c = "// $M lies in many blocks, so have malloc ask for huge pages. With glibc 2.35 or "
                 "later, run with\n"
                 "// GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864\n",
            .rust = "// $M lies in many blocks, so have malloc ask for huge pages. With glibc 2.35 "
                    "or later, run with\n"
                    "// GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864\n",
            .go = "// The runtime uses huge pages for $M where "
                  "/sys/kernel/mm/transparent_hugepage/enabled is \"always\".\n",
        },
    [SNIPPET_FLAT_ROWS] =
        {
            .c = "// All rows in one array: row r is items[starts[r]] up to items[starts[r + 1]].\n"
                 "#include <stddef.h>\n"
                 "struct $N_rows {\n"
                 "    $T *items;\n"
                 "    size_t *starts; // one more than there are rows\n"
                 "};\n",
            .cxx =
                "// All rows in one vector: row r is items[starts[r]] up to items[starts[r + 1]].\n"
                "#include <cstddef>\n"
                "#include <vector>\n"
                "struct $N_rows {\n"
                "    std::vector<$T> items;\n"
                "    std::vector<std::size_t> starts{0};\n"
                "    template <class Row> void add(const Row &row) {\n"
                "        items.insert(items.end(), row.begin(), row.end());\n"
                "        starts.push_back(items.size());\n"
                "    }\n"
                "};\n",
            .rust =
                "// All rows in one Vec. `starts` begins with 0, and has one more for each row.\n"
                "pub struct Rows {\n"
                "    pub items: Vec<$T>,\n"
                "    pub starts: Vec<usize>,\n"
                "}\n"
                "impl Rows {\n"
                "    pub fn row(&self, row: usize) -> &[$T] {\n"
                "        &self.items[self.starts[row]..self.starts[row + 1]]\n"
                "    }\n"
                "}\n",
            .go = "// All rows in one slice: row r is items[starts[r]:starts[r+1]].\n"
                  "type $NRows struct {\n"
                  "    items  []$T\n"
                  "    starts []int\n"
                  "}\n",
        },
    [SNIPPET_SORT_ITEMS] =
        {
            .c = "// Whenever they have changed much: qsort(items, count, sizeof *items, "
                 "$N_by_key);\n"
                 "static inline int $N_by_key(const void *left, const void *right) {\n"
                 "    const $T *a = left, *b = right;\n"
                 "    return (a[0]$K > b[0]$K) - (a[0]$K < b[0]$K);\n"
                 "}\n",
            .cxx = "// Call this whenever they have changed much.\n"
                   "#include <algorithm>\n"
                   "inline void $N_sort($T *first, $T *last) {\n"
                   "    std::stable_sort(first, last, [](const auto &a, const auto &b) { return "
                   "a$K < b$K; });\n"
                   "}\n",
            .rust = "// Call this whenever they have changed much.\n"
                    "pub fn $N_sort(items: &mut [$T]) {\n"
                    "    items.sort_by_key(|item| (*item)$K);\n"
                    "}\n",
            .go = "// With \"sort\", whenever they have changed much:\n"
                  "func $NSort(items []$T) {\n"
                  "    sort.SliceStable(items, func(i, j int) bool { return items[i]$K < "
                  "items[j]$K })\n"
                  "}\n",
        },
    [SNIPPET_BOXED_CASE] =
        {
            .c = "// In $M, replace each large case by a pointer to it. Then this keeps the size "
                 "down:\n"
                 "_Static_assert(sizeof($T) <= $A, \"a large case belongs behind a pointer\");\n",
            .cxx = "// In $M, hold each large case by a pointer. Then this keeps the size down:\n"
                   "static_assert(sizeof($T) <= $A, \"a large case belongs behind a pointer\");\n",
            .rust = "// In $M, put each large case in a Box. Then this keeps the size down:\n"
                    "const _: () = assert!(std::mem::size_of::<$T>() <= $A);\n",
            .go = "",
        },
    [SNIPPET_POOL] =
        {
            .c = "// Use these in place of malloc and free, for single objects only.\n"
                 "#include <stdlib.h>\n"
                 "union $N_cell {\n"
                 "    $T value;\n"
                 "    union $N_cell *next;\n"
                 "};\n"
                 "static _Thread_local union $N_cell *$N_spare;\n"
                 "static inline $T *$N_new(void) {\n"
                 "    enum { BATCH = 256 };\n"
                 "    union $N_cell *cell = $N_spare;\n"
                 "    if (!cell && (cell = aligned_alloc(_Alignof(union $N_cell), BATCH * sizeof "
                 "*cell)))\n"
                 "        for (int i = 0; i < BATCH; i++)\n"
                 "            cell[i].next = i + 1 < BATCH ? &cell[i + 1] : NULL;\n"
                 "    $N_spare = cell ? cell->next : NULL;\n"
                 "    return cell ? &cell->value : NULL;\n"
                 "}\n"
                 "static inline void $N_delete($T *item) {\n"
                 "    union $N_cell *cell = (union $N_cell *)item;\n"
                 "    if (cell)\n"
                 "        cell->next = $N_spare, $N_spare = cell;\n"
                 "}\n",
            .cxx =
                "// Derive $M from $N_pooled<$M>, and new and delete use the pool.\n"
                "#include <cstddef>\n"
                "#include <new>\n"
                "template <class Item> class $N_pooled {\n"
                "    struct Spare { Spare *next; };\n"
                "    static inline thread_local Spare *spare;\n"
                "    static constexpr bool fits(std::size_t size) {\n"
                "        return size == sizeof(Item) && size >= sizeof(Spare) && size % "
                "alignof(Spare) == 0;\n"
                "    }\n"
                "public:\n"
                "    static void *operator new(std::size_t size) {\n"
                "        const std::align_val_t align{alignof(Item)};\n"
                "        if (!fits(size))\n"
                "            return ::operator new(size, align);\n"
                "        char *batch = spare ? nullptr : static_cast<char *>(::operator new(256 "
                "* size, align));\n"
                "        for (std::size_t i = batch ? 256 : 0; i--;)\n"
                "            spare = ::new (batch + i * size) Spare{spare};\n"
                "        Spare *first = spare;\n"
                "        spare = first->next;\n"
                "        return first;\n"
                "    }\n"
                "    static void operator delete(void *item, std::size_t size) {\n"
                "        if (!fits(size))\n"
                "            ::operator delete(item, std::align_val_t{alignof(Item)});\n"
                "        else if (item)\n"
                "            spare = ::new (item) Spare{spare};\n"
                "    }\n"
                "    // Classes that ask for more alignment stay out of the pool.\n"
                "    static void *operator new(std::size_t size, std::align_val_t align) {\n"
                "        return std::size_t(align) > alignof(Item) ? ::operator new(size, align)\n"
                "                                                  : operator new(size);\n"
                "    }\n"
                "    static void operator delete(void *item, std::size_t size, std::align_val_t "
                "align) {\n"
                "        std::size_t(align) > alignof(Item) ? ::operator delete(item, align)\n"
                "                                           : operator delete(item, size);\n"
                "    }\n"
                "};\n",
            .rust = RUST_POOL,
            .go =
                "// With \"sync\": Get one from this in place of new, and Put it back when done.\n"
                "var $NPool = sync.Pool{New: func() any { return new($T) }}\n",
        },
    [SNIPPET_POOLED_CONTAINER] =
        {
            .c = "",
            .cxx = "// Make $M the std::pmr container of the same name, inside one of these. If "
                   "its nodes are seldom\n"
                   "// erased singly, std::pmr::monotonic_buffer_resource is faster still.\n"
                   "#include <memory_resource>\n"
                   "template <class Container> struct $N_with_pool {\n"
                   "    std::pmr::unsynchronized_pool_resource pool;\n"
                   "    Container items{&pool};\n"
                   "};\n",
            .rust =
                "// Keep the items of $M in a Vec, sorted or with a free list, or use a HashMap.\n",
            .go = "",
        },
    [SNIPPET_ARENA] =
        {
            .c = "// Take $M from one of these, zeroed at first, and free them all at once.\n"
                 "#include <stdlib.h>\n"
                 "struct $N_arena {\n"
                 "    char *chunk; // begins with a pointer to the one before\n"
                 "    size_t used, size;\n"
                 "};\n"
                 "static inline void *$N_take(struct $N_arena *arena, size_t bytes) {\n"
                 "    bytes = (bytes + 15) / 16 * 16;\n"
                 "    if (!arena->chunk || bytes > arena->size - arena->used) {\n"
                 "        char *chunk = (char *)malloc(bytes + 65536);\n"
                 "        if (!chunk)\n"
                 "            return NULL;\n"
                 "        *(char **)chunk = arena->chunk;\n"
                 "        arena->chunk = chunk, arena->used = 16, arena->size = bytes + 65536;\n"
                 "    }\n"
                 "    return arena->chunk + (arena->used += bytes) - bytes;\n"
                 "}\n"
                 "static inline void $N_free_all(struct $N_arena *arena) {\n"
                 "    for (char *chunk; (chunk = arena->chunk); free(chunk))\n"
                 "        arena->chunk = *(char **)chunk;\n"
                 "}\n",
            .rust = RUST_POOL,
            .go = "",
        },
    [SNIPPET_KEPT_BUFFER] =
        {
            .c = "// Keep one of these for $M, zeroed at first, and call this in place of malloc "
                 "and free.\n"
                 "#include <stdlib.h>\n"
                 "struct $N_buffer {\n"
                 "    void *block;\n"
                 "    size_t capacity;\n"
                 "};\n"
                 "static inline void *$N_reserve(struct $N_buffer *buffer, size_t bytes) {\n"
                 "    if (bytes > buffer->capacity) {\n"
                 "        free(buffer->block);\n"
                 "        buffer->block = malloc(bytes);\n"
                 "        buffer->capacity = buffer->block ? bytes : 0;\n"
                 "    }\n"
                 "    return buffer->block;\n"
                 "}\n",
            .cxx =
                "// Keep $M in a vector or string that outlives the loop, and start each use with "
                "this.\n"
                "#include <cstddef>\n"
                "template <class Container> void $N_restart(Container &kept, std::size_t count) {\n"
                "    kept.clear(); // which keeps its memory\n"
                "    kept.resize(count);\n"
                "}\n",
            .rust = "// Keep $M in a Vec that outlives the loop, and start each use with this.\n"
                    "pub fn $N_restart<T: Default>(kept: &mut Vec<T>, count: usize) {\n"
                    "    kept.clear(); // which keeps its memory\n"
                    "    kept.resize_with(count, T::default);\n"
                    "}\n",
            .go =
                "// Keep $M in a slice that outlives the loop, and start each use with kept[:0].\n",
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
                                  : *at == 'K' ? blanks.key
                                  : *at == 'L' ? blanks.links
                                               : blanks.member);
    }
    return profile_lines(profile, code->str);
}
