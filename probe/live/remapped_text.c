#include "probe/live/remapped_text.h"

#include "core/base/list.h"
#include "probe/live/mapped_file.h"
#include "probe/perf/sideband.h"
#include "probe/target/clock.h"
#include "probe/target/procfs.h"

#include <fcntl.h>
#include <gelf.h>

enum { CHUNK_BYTES = 1 << 16, PAGE_BYTES = 4096, OVERLAPS_TRIED = 4, UNFINISHED_MAX = 16 };

struct remapped_text {
    struct code_map *code;
    GTree *file_code; /* start to end, of all that any process has mapped from a file */
    /* The process last looked at. Most JIT code needs no look, which holds up the target's mmap. */
    uint32_t pid;
    uint64_t looked_at;
    GArray *mappings;   /* struct perf_mmap, by address */
    GHashTable *looked; /* each pid that has had one */
    GArray *unfinished; /* struct perf_item: where a file's code belongs, but was not yet */
};

static int by_address(const void *a, const void *b) {
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

struct remapped_text *remapped_text_new(struct code_map *code) {
    struct remapped_text *remapped = g_new(struct remapped_text, 1);
    *remapped =
        (struct remapped_text){.code = code,
                               .file_code = g_tree_new(by_address),
                               .looked = g_hash_table_new(NULL, NULL),
                               .unfinished = g_array_new(false, false, sizeof(struct perf_item))};
    return remapped;
}

void remapped_text_free(struct remapped_text *remapped) {
    g_tree_unref(remapped->file_code);
    g_clear_pointer(&remapped->mappings, g_array_unref);
    g_hash_table_unref(remapped->looked);
    g_array_unref(remapped->unfinished);
    g_free(remapped);
}

static uint64_t end_of(const struct perf_mmap *mmap) {
    return mmap->start + mmap->size;
}

static bool held_file_code(const struct remapped_text *remapped, const struct perf_mmap *mmap) {
    GTreeNode *node = g_tree_lower_bound(remapped->file_code, GSIZE_TO_POINTER(end_of(mmap)));
    node = node ? g_tree_node_previous(node) : g_tree_node_last(remapped->file_code);
    for (int i = 0; node && i < OVERLAPS_TRIED; i++, node = g_tree_node_previous(node))
        if (GPOINTER_TO_SIZE(g_tree_node_value(node)) > mmap->start)
            return true;
    return false;
}

static void look(struct remapped_text *remapped, const struct perf_item *item) {
    g_clear_pointer(&remapped->mappings, g_array_unref);
    remapped->pid = item->pid;
    remapped->looked_at = clock_now();
    remapped->mappings = procfs_mappings((pid_t)item->tid);
    if (!remapped->mappings->len) {
        g_array_unref(remapped->mappings);
        remapped->mappings = procfs_mappings((pid_t)item->pid);
    }
}

static bool memory_equals(int memory, uint64_t address, const uint8_t *bytes, size_t size) {
    g_autofree uint8_t *chunk = g_malloc(CHUNK_BYTES);
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, CHUNK_BYTES);
        if (pread(memory, chunk, part, (off_t)(address + done)) != (ssize_t)part ||
            memcmp(chunk, bytes + done, part) != 0)
            return false;
    }
    return true;
}

/* Ordered so that the greatest counts. */
enum verdict { ELSEWHERE, DIFFERENT, RESTORED };

/* `file` is a mapping of `binary`, which is loaded with that bias. */
static enum verdict restore_code(struct remapped_text *remapped, const struct perf_item *copy,
                                 struct perf_item file, struct binary *binary, uint64_t bias) {
    enum verdict verdict = ELSEWHERE;
    uint64_t low, high;
    binary_extent(binary, &low, &high);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary_elf(binary), i, &segment); i++) {
        uint64_t first = bias + segment.p_vaddr, start = MAX(first, copy->mmap.start);
        uint64_t end = MIN(first + segment.p_filesz, end_of(&copy->mmap));
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || start >= end)
            continue;
        g_autofree char *path = g_strdup_printf("/proc/%u/mem", copy->tid);
        SCOPED_FD memory = open(path, O_RDONLY | O_CLOEXEC);
        size_t available = 0;
        const uint8_t *bytes = binary_bytes(binary, start - bias, &available);
        if (available < end - start || !memory_equals(memory, start, bytes, end - start)) {
            verdict = MAX(verdict, DIFFERENT);
            continue;
        }
        /* With the rest of the copy, which would otherwise come between the code and its data. */
        file.mmap.start = start;
        file.mmap.size = MIN(end_of(&copy->mmap), bias + high) - start;
        file.mmap.file_offset = segment.p_offset + (start - first);
        file.mmap.executable = true;
        code_map_add(remapped->code, &file);
        verdict = RESTORED;
    }
    return verdict;
}

static enum verdict restore_from(struct remapped_text *remapped, const struct perf_item *copy,
                                 const struct perf_mmap *neighbour) {
    struct perf_item file = *copy;
    file.mmap = *neighbour;
    g_autofree char *path = sideband_module_path(neighbour->path);
    int fd = mapped_file_open(&file, path, 0);
    SCOPED(binary) binary = fd < 0 ? NULL : binary_open_fd(fd, path, NULL);
    enum verdict verdict = ELSEWHERE;
    GElf_Phdr segment;
    /* Segments may share a page of the file, so the neighbour could be any of those. */
    for (int i = 0; binary && verdict != RESTORED && gelf_getphdr(binary_elf(binary), i, &segment);
         i++) {
        uint64_t offset = neighbour->file_offset;
        if (segment.p_type != PT_LOAD || offset < (segment.p_offset & -(uint64_t)PAGE_BYTES) ||
            offset >= segment.p_offset + segment.p_filesz)
            continue;
        uint64_t bias = neighbour->start - offset + segment.p_offset - segment.p_vaddr;
        enum verdict one = restore_code(remapped, copy, file, binary, bias);
        verdict = MAX(verdict, one);
    }
    return verdict;
}

static bool is_file(const struct perf_mmap *mmap) {
    return mmap->inode && !mmap->shared && !sideband_is_anonymous(mmap->path);
}

/* The files next to it are the ones that it may be a part of. A library that was unloaded is not
 * among them. */
static enum verdict restore(struct remapped_text *remapped, const struct perf_item *copy) {
    const struct perf_mmap *below = NULL, *above = NULL;
    ARRAY_EACH(const struct perf_mmap, mmap, remapped->mappings) {
        if (!is_file(mmap) || mmap->inode == copy->mmap.inode)
            continue;
        if (end_of(mmap) <= copy->mmap.start) {
            below = mmap;
        } else if (mmap->start < end_of(&copy->mmap)) {
            return ELSEWHERE; /* it has been replaced since */
        } else {
            above = mmap;
            break;
        }
    }
    enum verdict verdict = below ? restore_from(remapped, copy, below) : ELSEWHERE;
    if (!above || (verdict == RESTORED && above->inode == below->inode))
        return verdict;
    enum verdict other = restore_from(remapped, copy, above);
    return MAX(verdict, other);
}

static bool overlap(const struct perf_item *item, uint32_t pid, uint64_t start, uint64_t end) {
    return item->pid == pid && item->mmap.start < end && start < end_of(&item->mmap);
}

static void drop_unfinished(struct remapped_text *remapped, uint32_t pid, uint64_t start,
                            uint64_t end) {
    for (guint i = remapped->unfinished->len; i--;)
        if (overlap(&g_array_index(remapped->unfinished, struct perf_item, i), pid, start, end))
            g_array_remove_index(remapped->unfinished, i);
}

void remapped_text_add(struct remapped_text *remapped, const struct perf_item *item) {
    if (item->type == PERF_RECORD_EXIT && item->tid == item->pid) {
        g_hash_table_remove(remapped->looked, GUINT_TO_POINTER(item->pid));
        drop_unfinished(remapped, item->pid, 0, UINT64_MAX);
    }
    const struct perf_mmap *mmap = &item->mmap;
    if (item->type != PERF_RECORD_MMAP || !mmap->executable)
        return;
    drop_unfinished(remapped, item->pid, mmap->start, end_of(mmap));
    /* A memfd, and libhugetlbfs's files, show as deleted. */
    if (!sideband_is_anonymous(mmap->path) && !g_str_has_suffix(mmap->path, " (deleted)")) {
        void *start = GSIZE_TO_POINTER(mmap->start);
        if (GPOINTER_TO_SIZE(g_tree_lookup(remapped->file_code, start)) < end_of(mmap))
            g_tree_insert(remapped->file_code, start, GSIZE_TO_POINTER(end_of(mmap)));
        return;
    }
    /* An attach saw no earlier mappings, but all that it finds are older than the first look. */
    bool is_fresh = remapped->pid == item->pid && item->time <= remapped->looked_at;
    bool is_first = g_hash_table_add(remapped->looked, GUINT_TO_POINTER(item->pid));
    bool replaces = held_file_code(remapped, mmap);
    if (!replaces && !is_first && !is_fresh)
        return;
    if (!is_fresh)
        look(remapped, item);
    if (restore(remapped, item) != DIFFERENT)
        return;
    struct perf_item kept = *item;
    kept.mmap.path = "";
    if (remapped->unfinished->len == UNFINISHED_MAX)
        g_array_remove_index(remapped->unfinished, 0);
    g_array_append_val(remapped->unfinished, kept);
}

void remapped_text_see(struct remapped_text *remapped, const struct perf_item *sample) {
    for (guint i = 0; i < remapped->unfinished->len; i++) {
        struct perf_item copy = g_array_index(remapped->unfinished, struct perf_item, i);
        if (!overlap(&copy, sample->pid, sample->sample.ip, sample->sample.ip + 1))
            continue;
        g_array_remove_index(remapped->unfinished, i);
        copy.tid = sample->tid;
        copy.time = sample->time;
        look(remapped, &copy);
        restore(remapped, &copy);
        return;
    }
}
