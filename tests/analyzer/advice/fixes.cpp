// Loops whose fix is not a rearrangement, each beside a look-alike that must not get it. The
// argument names one.
#include "../programs/phases.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <memory_resource>
#include <new>
#include <string>
#include <unordered_map>
#include <vector>

#define REPEAT(statement)                                                                          \
    for (int round = 0; round < 20; round++)                                                       \
    PHASE(statement)

constexpr uint32_t MANY = 1 << 21;
volatile uint64_t sink;

static uint32_t shuffled(uint32_t i) {
    i = i * 2654435761U % MANY;
    return (i ^ i >> 10) * 40503U % MANY;
}

struct Span {
    size_t from, to, row, column;
};

struct Stamp {
    uint64_t from, to, row, column;
};

template <class Item> APART void measure(const std::vector<Item> &items) {
    uint64_t sum = 0;
    for (const Item &item : items)
        sum += (item.to - item.from) ^ (item.row + item.column);
    sink = sum;
}

template <class Item> void wide() {
    std::vector<Item> items(MANY);
    REPEAT(measure(items))
}

struct Event {
    int kind, source;
    union {
        int key;
        char text[120];
    };
};

APART void dispatch(const std::vector<Event> &events) {
    uint64_t sum = 0;
    for (const Event &event : events)
        sum += event.kind + event.source + event.key;
    sink = sum;
}

void cases() {
    std::vector<Event> events(MANY / 4);
    REPEAT(dispatch(events))
}

struct Record {
    uint32_t hash, visits;
    char text[56];
};

struct Index {
    std::vector<Record *> slots = std::vector<Record *>(MANY / 2);
};

template <bool writes> APART void probe(Index &index) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < MANY / 8; i++) {
        Record *record = index.slots[shuffled(i) / 2];
        sum += writes ? record->visits++ : record->hash;
    }
    sink = sum;
}

template <bool writes> void keys() {
    std::vector<Record> records(MANY / 2);
    Index index;
    for (uint32_t i = 0; i < MANY / 2; i++)
        index.slots[i] = &records[i];
    REPEAT(probe<writes>(index))
}

struct Cell {
    int heat, mass, wet, age;
};

struct Spark {
    uint32_t cell;
    int heat;
};

template <bool chained> APART void ignite(Cell *cells, const std::vector<Spark> &sparks) {
    uint32_t digest = 0;
    for (const Spark &spark : sparks) {
        cells[spark.cell].heat += spark.heat;
        digest = chained ? digest * 31 + cells[spark.cell].mass : digest + spark.heat;
    }
    sink = digest;
}

template <bool chained> void items() {
    std::vector<Cell> cells(MANY);
    std::vector<Spark> sparks(MANY);
    for (uint32_t i = 0; i < MANY; i++)
        sparks[i].cell = shuffled(i);
    for (int pass = 0; pass < 60; pass++)
        ignite<chained>(cells.data(), sparks);
}

struct Graph {
    std::vector<std::vector<int>> edges{MANY / 2};
};

APART void add_up(const Graph &graph) {
    uint64_t sum = 0;
    for (const auto &row : graph.edges)
        for (int edge : row)
            sum = sum * 3 + edge;
    sink = sum;
}

template <bool in_order> void rows() {
    Graph graph;
    for (uint32_t i = 0; i < MANY; i++)
        if (uint32_t row = in_order ? i : shuffled(i); row < MANY / 2)
            graph.edges[row].assign(3, 1);
    REPEAT(add_up(graph))
}

struct Buckets {
    std::vector<uint16_t> marks = std::vector<uint16_t>(MANY * 4UL);
    std::vector<int> owners = std::vector<int>(MANY * 6UL);
};

APART void consult(const Buckets &buckets) {
    uint32_t state = sink;
    for (int i = 0; i < 100000; i++) {
        size_t bucket = shuffled(state++);
        state += buckets.owners[bucket * 6 + buckets.marks[bucket * 4 + i % 4]];
    }
    sink = state;
}

void groups() {
    Buckets buckets;
    REPEAT(consult(buckets))
}

struct Book {
    std::map<int, int> orders;
};

APART void churn(Book &book) {
    for (int i = 0; i < 20; i++)
        book.orders[i] = i;
    book.orders.clear();
}

void nodes() {
    Book book;
    REPEAT(for (int i = 0; i < 1000; i++) churn(book))
}

APART void paint(size_t bytes) {
    auto *canvas = static_cast<char *>(malloc(bytes));
    for (size_t i = 0; canvas && i < bytes; i += 1024)
        canvas[i] = 1;
    __asm__ volatile("" : : "r"(canvas) : "memory");
    free(canvas);
}

void again() {
    REPEAT(paint(40 << 20))
}

void once() {
    paint(600 << 20);
}

APART void total(const std::list<long> &prices) {
    long sum = 0;
    for (long price : prices)
        sum += price;
    sink = sum;
}

void listed() {
    std::list<long> prices;
    for (uint32_t i = 0; i < MANY / 4; i++)
        prices.push_back(shuffled(i));
    prices.sort();
    REPEAT(total(prices))
}

APART void look_up(const std::unordered_map<uint32_t, int> &owners) {
    for (uint32_t i = 0; i < MANY / 4; i++)
        sink = owners.count(shuffled(i) * 7919);
}

void hashed() {
    std::unordered_map<uint32_t, int> owners;
    for (uint32_t i = 0; i < MANY / 4; i++)
        owners[i * 3 * 7919] = 1;
    REPEAT(look_up(owners))
}

int main(int count, char **words) {
    const std::map<std::string, void (*)()> all = {{"wide", wide<Span>},
                                                   {"wide_on_purpose", wide<Stamp>},
                                                   {"cases", cases},
                                                   {"keys", keys<false>},
                                                   {"listed", listed},
                                                   {"hashed", hashed},
                                                   {"counters", keys<true>},
                                                   {"items", items<false>},
                                                   {"chained_items", items<true>},
                                                   {"rows", rows<false>},
                                                   {"rows_in_order", rows<true>},
                                                   {"groups", groups},
                                                   {"nodes", nodes},
                                                   {"again", again},
                                                   {"once", once}};
    auto found = all.find(count == 2 ? words[1] : "");
    if (found == all.end())
        return 2;
    found->second();
}
