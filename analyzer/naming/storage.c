#include "analyzer/naming/storage.h"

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
    return is_one_of(container, " Vec VecDeque BinaryHeap ") ? data_type_argument(container) : NULL;
}

bool storage_is_lock(const struct data_type *type) {
    return is_one_of(type,
                     " pthread_mutex_t pthread_rwlock_t pthread_cond_t sem_t mtx_t cnd_t mutex "
                     "recursive_mutex shared_mutex timed_mutex condition_variable Mutex "
                     "RwLock Condvar ");
}

bool storage_is_atomic(const struct data_type *type) {
    return type->internal && g_ascii_strncasecmp(spell_unqualified(type->name), "atomic", 6) == 0;
}
