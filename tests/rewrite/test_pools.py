"""A pool takes the allocator's place only where none of its objects can reach the allocator."""
import re

import pytest

import profiles
from rewriting import Project, refusal, table

POOL = 16


def advised(folder, name, source, container=None):
    """A project with the advice to pool that container's nodes, or else each Node."""
    project = Project(folder, {name: source})
    path = str(project.paths[0])

    def place(mark):
        return {"file": path, "line": source.partition(mark)[0].count("\n") + 1}

    language = int(name.endswith("pp"))
    target = f"{container} (std::map<int, int>), nodes" if container else "Node"
    profiles.record({
        "run": {"started_at": 1 << 40, "geometry": profiles.GEOMETRY},
        "types": [{"name": "Node", "short_name": "Node", "size": 24, "language": language,
                   "declared": place(" Node "), "build_folder": str(folder)}],
        "sites": [{"module": str(project.program), "source": place("main(")}],
        "allocations": [{"target": target, "source": place("main("), "language": language,
                         "type": -1 if container else 0}],
        "advice": [{"kind": POOL, "target": target, "type": -1 if container else 0,
                    "allocations": [0], "sharing": -1, "stream": -1, "code": "/* the guide */\n"}],
    }, folder, "dodprof.data")
    return project


LIST = """\
#include <stdio.h>
#include <stdlib.h>
struct Node { struct Node *next; long key, value; };
int main(void) {
    struct Node *head = NULL;
    long sum = 0;
    for (long i = 0; i < 20000; i++) {
        struct Node *node = i % 2 ? malloc(sizeof *node) : calloc(1, sizeof(struct Node));
        sum += i % 2 ? 0 : node->value + (node->next != NULL);
        *node = (struct Node){head, i, i * 3};
        head = node;
        if (i % 3 == 0) {
            head = node->next;
            free(node);
        }
    }
    for (; head; head = head->next)
        sum = sum * 3 % 1000003 + head->key;
    printf("%ld\\n", sum);
}
"""
CLASSES = """\
#include <cstdio>
#include <memory>
#include <vector>
struct Shape { virtual ~Shape() = default; virtual long area() const = 0; };
class Node : public Shape {
    long width = 2, height = 3;
    long area() const override { return width * height; }
};
struct Larger : Node { long more[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9}; };
int main() {
    std::vector<std::unique_ptr<Shape>> all(5000);
    long sum = 0;
    for (int i = 0; i < 20000; i++) {
        all[i * 7 % 5000] = i % 5 ? std::make_unique<Node>() : std::make_unique<Larger>();
        sum += all[i * 7 % 5000]->area();
    }
    printf("%ld\\n", sum);
}
"""
MAP = """\
#include <cstdio>
#include <string>
#include <unordered_map>
struct Book {
    int id = 0;
    std::unordered_map<int, std::string> pages;
};
int main() {
    Book book;
    for (int i = 0; i < 20000; i++) {
        book.pages[i] = std::string(i % 40, 'x');
        book.pages.erase(i * 7 % 999);
        if (i % 7000 == 0)
            book.pages.clear();
    }
    unsigned sum = 0;
    for (const auto &page : book.pages)
        sum = sum * 3 + page.first + page.second.size();
    printf("%u\\n", sum);
}
"""
CASES = {
    "malloc and free": (("s.c", LIST), [
        "        struct Node *node = i % 2 ? NodeNew() : NodeZeroed();",
        "            NodeFree(node);"]),
    "a class with a larger heir": (("s.cpp", CLASSES), [
        "public:", "    static void *operator new(std::size_t size) {"]),
    "a container": (("s.cpp", MAP, "Book.pages"), [
        "    with_pool<std::pmr::unordered_map<int, std::string>> pages;"]),
}


@pytest.mark.parametrize("advice, lines", **table(CASES))
def test_the_pool_is_written_and_the_output_stays(tmp_path, advice, lines):
    project = advised(tmp_path, *advice)
    assert "memory" in project.apply_unnoticed(project.patch())
    assert set(lines) <= set(project.text().splitlines()), project.text()


def freeing(statement, before=""):
    return "s.c", LIST.replace("free(node);", statement).replace("int main", f"{before} int main")


def last(source, statement):
    return "s.cpp", source.replace("    printf", f"    {statement}\n    printf")


ESCAPES = "may go from here to the allocator"
REFUSALS = {
    "a wrapper": (freeing("drop(node);", "static void drop(void *p) { free(p); }"), ESCAPES),
    "free as a pointer": (freeing("void (*drop)(void *) = free; drop(node);"), ESCAPES),
    "its first member": (freeing("struct Node **start = &node->next; free(start);"), ESCAPES),
    "an integer": (freeing("long at = (long)node; free((void *)at);"), ESCAPES),
    "a union": (freeing("union { struct Node *a; char *b; } u = {node}; free(u.b);"), ESCAPES),
    "a pointer to its pointer": (freeing("free(*(void **)&node);"), ESCAPES),
    "a cast callback": (freeing("((void (*)(struct Node *))drop)(node);",
                                "static void drop(void *p) { free(p); }"), ESCAPES),
    "an out parameter": (freeing("static void *p; *(struct Node **)&p = node; free(p);"), ESCAPES),
    "variable arguments": (freeing("drop(1, node);", "\n#include <stdarg.h>\nvoid drop(int n, ...) "
                                   "{ va_list a; va_start(a, n); free(va_arg(a, char *)); }"),
                           ESCAPES),
    "a copy of the pointer": (freeing("void *p; __builtin_memcpy(&p, &node, 8); free(p);"),
                              ESCAPES),
    "memset's result": (freeing("free(__builtin_memset(node, 0, 8));"), ESCAPES),
    "a look-alike's link": (freeing("struct Any { void *next; }; struct Node first = {node, 0, 0};"
                                    "free(((struct Any *)&first)->next);"), ESCAPES),
    "realloc": (freeing("free(realloc(node, 99));"), "freed like|" + ESCAPES),
    "a cleanup": (freeing("__attribute__((cleanup(drop))) struct Node *last = node;",
                          "static void drop(void *p) { free(*(void **)p); }"), ESCAPES),
    "an array of them": (freeing("free(node); node = malloc(9 * sizeof *node); free(node);"),
                         "may be freed like a single Node"),
    "threads": (freeing("free(node); pthread_t t; if (!i) pthread_create(&t, 0, idle, 0);",
                        "\n#include <pthread.h>\nstatic void *idle(void *p) { return p; }"),
                "one thread may free a Node that another allocated"),
    "the global delete": (last(CLASSES, "::delete new Node;"), ESCAPES),
    "no virtual destructor": (("s.cpp", CLASSES.replace("virtual ~Shape() = default;", "")),
                              "no virtual destructor|" + ESCAPES),
    "a swap": ((*last(MAP, "Book other; other.pages.swap(book.pages);"), "Book.pages"),
               "may move nodes into or out of pages"),
    "a copy of the owner": ((*last(MAP, "Book other = book;"), "Book.pages"), "deleted"),
}


@pytest.mark.parametrize("advice, reason", **table(REFUSALS))
def test_a_refusal_gives_the_place_and_the_reason(tmp_path, advice, reason):
    done = advised(tmp_path, *advice).patch()
    assert re.search(rf"s\.c(pp)?:\d+.*({reason})", " ".join(refusal(done).split())), done.stderr


def test_a_free_that_this_build_leaves_out_needs_force(tmp_path):
    done = advised(tmp_path, *freeing("\n#ifdef TRIM\nfree(node);\n#endif\n")).patch()
    assert done.returncode == 1 and not done.stdout and "calls free" in str(done.stderr)
