"""What the report says of each loop's order, stride, fields and footprint."""
from pathlib import Path

import pytest

from harness import compile_program, profile
from live import needs_sampling

COUNT, LINE = 1 << 16, 64

pytestmark = needs_sampling


@pytest.fixture(scope="module", params=["gcc", "clang"])
def streams(request, tmp_path_factory):
    """The costliest stream of each function."""
    program = compile_program(Path(__file__).parents[1] / "programs/orders.c",
                              tmp_path_factory.mktemp("loops"), compiler=request.param)
    report = profile(program, record=["-F", "9973", "--line-size=64"])
    return {loop["function"]: loop["streams"][0] for loop in reversed(report["loops"])
            if loop["streams"]}


def test_orders(streams):
    names = ["sweep", "pick", "gather", "chase", "down_columns", "touch"]
    assert [streams[name]["order"] for name in names] == \
        ["strided", "random", "indirect", "chase", "strided", "strided"]
    assert (streams["gather"]["via"], streams["chase"]["via"]) == ("order[]", "item.next")


def test_strides(streams):
    for name, step in ("sweep", 128), ("touch", 128), ("down_columns", 4000):
        assert streams[name]["stride"] == step * streams[name]["elements_a_turn"]
    assert streams["down_columns"]["outer_stride"] == 4


def test_uses_come_from_the_code(streams):
    assert [(use["field"], use["offset"], use["access"]) for use in streams["sweep"]["uses"]] == \
        [("item.hot", 8, "read"), ("item.written", 120, "write")]
    assert streams["sweep"]["lines_an_element"] == 2
    assert streams["sweep"]["line_use"] == pytest.approx(16 / 128)


def test_footprints(streams):
    for name, true in ("sweep", 2 * COUNT * LINE), ("chase", COUNT * LINE):
        assert true / 3 < streams[name]["footprint"] < true * 3
