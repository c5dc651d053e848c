#include "analyzer/naming/storage.h"

#include "analyzer/debug/alignment.h"
#include "analyzer/debug/spelling.h"

/* `names` has a space before and after each one. */
static bool is_one_of(const struct data_type *type, const char *names) {
    if (!type->internal)
        return false;
    const char *name = spell_unqualified(type->name);
    char word[48];
    g_snprintf(word, sizeof word, " %.*s ", (int)strcspn(name, "<"), name);
    return strstr(names, word) != NULL;
}

enum storage storage_of(const struct data_type *record) {
    if (record->internal && (record->name[0] == '&' || record->name[0] == '*'))
        return STORAGE_ARRAY;
    if (is_one_of(record, " vector basic_string basic_string_view span valarray deque unique_ptr "
                          "Vec VecDeque String Box BinaryHeap "))
        return STORAGE_ARRAY;
    if (is_one_of(record, " shared_ptr weak_ptr Arc Rc Weak "))
        return STORAGE_SHARED;
    if (is_one_of(record, " map multimap set multiset unordered_map unordered_multimap "
                          "unordered_set unordered_multiset list forward_list flat_hash_map "
                          "flat_hash_set node_hash_map btree_map btree_set HashMap HashSet "
                          "BTreeMap BTreeSet LinkedList "))
        return STORAGE_NODES;
    return STORAGE_NONE;
}

const struct data_type *storage_erased_element(const struct data_type *container) {
    return is_one_of(container, " Vec VecDeque BinaryHeap ") ? data_type_argument(container, 0)
                                                             : NULL;
}

const struct data_type *storage_raw_content(const struct data_type *type) {
    bool is_buffer = type->internal && g_str_has_prefix(type->name, "__gnu_cxx::__aligned_");
    const struct data_type *content = is_buffer ? data_type_argument(type, 0) : NULL;
    return content && content->size ? content : NULL;
}

static int64_t rounded_up(uint64_t offset, uint32_t align) {
    return (int64_t)((offset + align - 1) / align * align);
}

/* The links that libstdc++ puts before the content are part of its ABI. */
const struct data_type *storage_node_content(const struct data_type *container, int64_t offset,
                                             int64_t *start) {
    uint64_t links = is_one_of(container, " map multimap set multiset ") ? 4
                     : is_one_of(container, " list ")                    ? 2
                                                                         : 1;
    bool paired = is_one_of(container, " map multimap unordered_map unordered_multimap ");
    bool in_libstdcxx = g_str_has_prefix(container->name, "std::") &&
                        !g_str_has_prefix(container->name, "std::__1::") &&
                        !g_str_has_prefix(container->name, "std::collections::");
    const struct data_type *first = in_libstdcxx ? data_type_argument(container, 0) : NULL;
    const struct data_type *second = first && paired ? data_type_argument(container, 1) : first;
    if (!second || !first->size || !second->size)
        return NULL;
    *start = rounded_up(links * WORD_SIZE, MAX(alignment_of(first), alignment_of(second)));
    if (!paired || offset < *start + (int64_t)first->size)
        return offset < *start ? NULL : first;
    *start += rounded_up(first->size, alignment_of(second));
    return second;
}

bool storage_is_simd(const struct data_type *type) {
    for (int depth = 0; depth < NESTING_MAX && type->kind == DATA_RECORD &&
                        data_type_opened(type)->members.count == 1;
         depth++)
        type = type->members.items[0].type;
    Dwarf_Die die = type->die;
    return type->kind == DATA_ARRAY && dwarf_hasattr(&die, DW_AT_GNU_vector);
}

bool storage_is_lock(const struct data_type *type) {
    return is_one_of(type,
                     " pthread_mutex_t pthread_rwlock_t pthread_cond_t sem_t mtx_t cnd_t mutex "
                     "recursive_mutex shared_mutex timed_mutex condition_variable Mutex "
                     "RwLock Condvar ");
}

bool storage_is_shared_lock(const struct data_type *type) {
    return is_one_of(type, " pthread_rwlock_t shared_mutex RwLock ");
}

bool storage_is_floating(const struct data_type *type) {
    const struct data_type *wrapped = storage_is_atomic(type) ? data_type_argument(type, 0) : NULL;
    return (wrapped ?: type)->floating;
}

static bool holds_pointer(const struct data_type *type, int *steps) {
    if (type->kind == DATA_POINTER || storage_of(type))
        return true;
    if (type->internal && !storage_is_lock(type))
        LIST_EACH(member, data_type_opened(type)->members)
            if (--*steps > 0 && holds_pointer(member->type, steps))
                return true;
    return false;
}

bool storage_is_pointer(const struct data_type *type) {
    int steps = NESTING_MAX;
    return holds_pointer(type, &steps);
}

bool storage_is_atomic(const struct data_type *type) {
    return type->internal && g_ascii_strncasecmp(spell_unqualified(type->name), "atomic", 6) == 0;
}
