// Ways in which C++ programs reach their data.
#include "phases.h"

#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace game {

struct Body {
    virtual ~Body() = default;
    virtual void step() = 0;
    char gap[120] = {};
    float mass = 1;
};

struct Named {
    char gap[120] = {};
    long id = 0;
};

struct Shared {
    char gap[120] = {};
    long visits = 0;
};

struct Nothing {};

struct Ship : Body, Named, virtual Shared {
    void step() override {
        mass += 1;
    }
    [[no_unique_address]] Nothing nothing;
    long fuel = 0;
};

template <typename T> struct Slot {
    T value{};
    char gap[120] = {};
};

} // namespace game

struct Order {
    long price;
};

class Book {
public:
    Book() : levels(16UL * COUNT), titles(COUNT, std::string(100, 'x')) {
        for (unsigned i = 0; i < COUNT; i++)
            orders[scattered(i)] = nullptr;
    }
    APART long walk() const {
        long sum = 0;
        for (const auto &order : orders)
            sum += order.first;
        return sum;
    }
    APART void raise() {
        for (unsigned i = 0; i < COUNT; i++)
            levels[scattered(i) * 16UL] += 1;
    }
    APART void count() {
        for (unsigned i = 0; i < COUNT; i++)
            head++;
    }
    APART void guard() {
        for (unsigned i = 0; i < COUNT; i++)
            std::lock_guard<std::mutex> hold(lock);
    }
    APART long compare(const std::string &other) const {
        long equal = 0;
        for (unsigned i = 0; i < COUNT; i++)
            equal += titles[scattered(i)] == other;
        return equal;
    }

private:
    std::map<long, Order *> orders;
    std::vector<float> levels;
    std::vector<std::string> titles;
    std::mutex lock;
    std::atomic<long> head{0};
};

long sum;

APART void step_all(const std::vector<game::Body *> &bodies) {
    for (game::Body *body : bodies)
        body->step();
}

APART void number_all(const std::vector<std::unique_ptr<game::Ship>> &ships) {
    for (unsigned i = 0; i < COUNT; i++)
        ships[scattered(i)]->id++;
}

APART void visit_all(const std::vector<std::unique_ptr<game::Ship>> &ships) {
    for (unsigned i = 0; i < COUNT; i++)
        ships[scattered(i)]->visits++;
}

template <typename Visit> APART void each(std::vector<game::Slot<double>> &slots, Visit visit) {
    for (unsigned i = 0; i < COUNT; i++)
        visit(slots[scattered(i)]);
}

struct Sieve {
    long inserted = 0;
    std::set<double> marks;
};

// The tree's root is null before the loop, and only callees ever write it.
APART static void fill_on_the_stack() {
    Sieve sieve;
    for (unsigned i = 0; i < COUNT; i++)
        sieve.inserted += sieve.marks.insert(scattered(i)).second;
    sum += sieve.inserted;
}

int main() {
    std::vector<std::unique_ptr<game::Ship>> ships(COUNT);
    std::vector<game::Body *> bodies(COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        bodies[scattered(i)] = (ships[i] = std::make_unique<game::Ship>()).get();
    std::vector<game::Slot<double>> slots(COUNT);
    Book book;
    PHASE(step_all(bodies))
    PHASE(number_all(ships))
    PHASE(visit_all(ships))
    PHASE(each(slots, [](auto &slot) { slot.value += 1; }))
    PHASE(sum += book.walk())
    PHASE(fill_on_the_stack())
    PHASE(book.raise())
    PHASE(book.count())
    std::thread([] {}).join(); // before a second thread, a mutex costs too little to be sampled
    PHASE(book.guard())
    PHASE(sum += book.compare(std::string(100, 'x')))
    std::_Exit(0);
}
