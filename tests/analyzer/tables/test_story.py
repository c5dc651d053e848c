"""Who reaches a field, when, and in which of the program's frames."""
import json
import shutil
from pathlib import Path

import pytest

from harness import DODPROF, compile_program, dodprof, profile, run
from live import AS_NOBODY, needs_ordinary_sampling, needs_sampling, public_folder
from terminal import Terminal

pytestmark = needs_sampling


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    return compile_program(Path(__file__).with_name("story.cpp"), tmp_path_factory.mktemp("story"),
                           "-std=c++17", "-fomit-frame-pointer")


def stacks_of(report, name="Body.velocity"):
    field, = [field for field in report["fields"] if field["name"] == name]
    return [([frame["function"] for frame in stack["frames"]], stack) for stack in field["stacks"]]


def part_with(stacks, holds):
    return (sum(stack["share"] for names, stack in stacks if holds(names, stack))
            / sum(stack["share"] for _, stack in stacks))


def test_two_callers_twelve_frames_up_share_a_field_as_they_ran(story):
    stacks = stacks_of(profile(story, "callers"))
    physics = part_with(stacks, lambda names, _: "physics" in names)
    audio = part_with(stacks, lambda names, _: "audio" in names)
    assert physics + audio > 0.95 and 3 / 1.5 < physics / audio < 3 * 1.5
    names, stack = stacks[0]
    assert names[:2] == ["speed_of", "sweep"] and names[-3:] == ["physics", "callers", "main"]
    assert [frame["inlined"] for frame in stack["frames"][:2]] == [True, False]
    assert stack["frames"][0]["source"]["file"].endswith("story.cpp") and not stack["cut"]


def test_a_far_caller_gets_only_the_data_that_it_passes(story):
    report = profile(story, "counters")
    for name, own, other in ("score", "reward", "punish"), ("lives", "punish", "reward"):
        assert part_with(stacks_of(report, name), lambda names, _: own in names) > 0.9
        assert not any(other in names for names, _ in stacks_of(report, name))


@pytest.mark.parametrize("play", ["deep", "threaded"])
def test_eighty_frames_are_whole(story, play):
    stacks = stacks_of(profile(story, play))
    assert part_with(stacks, lambda names, stack: len(names) > 80 and "deep" in names
                     and not stack["cut"]) > 0.9


def test_a_stack_beyond_the_copy_is_marked_as_cut(story):
    stacks = stacks_of(profile(story, "wide"))
    assert part_with(stacks, lambda names, stack: stack["cut"] and "wide" not in names) > 0.9


def test_the_timeline_tells_loading_from_play(story):
    report = profile(story, "phases")
    slices = report["timeline"]
    assert all(a["to"] == b["from"] for a, b in zip(slices, slices[1:]))
    assert sum(each["share"] for each in slices) == pytest.approx(1, abs=1e-3)
    phases = {name: {each["phase"] for each in slices if each["fields"].get(name, 0) > 0.9}
              for name in ("Chunk.height", "Body.velocity")}
    assert min(phases["Chunk.height"]) < max(phases["Body.velocity"]) == slices[-2]["phase"]
    assert slices[-2]["threads"][0]["thread"] == "prog"
    assert "--time FROM,TO" in dodprof("report", story.parent / "run.data").stdout


def test_a_range_in_the_tui_filters_every_view(story):
    profile(story, "phases")
    with Terminal(DODPROF, "report", story.parent / "run.data", size=(120, 40)) as terminal:
        terminal.expect("1 Overview")
        terminal.press("3")
        terminal.expect("Chunk.height", "Body.velocity")
        terminal.press("8", "G", "k", "[", "k", "k", "k", "k", "]")
        terminal.expect("Every view now shows only --time")
        for tab in "1", "3", "6", "7":
            terminal.press(tab)
            terminal.expect("Body", absent=["Chunk", "stream_in"])
        terminal.press("x")
        terminal.expect("stream_in", "Chunk.height", "sweep")
        terminal.press("3", "c")
        terminal.expect("each row is reached from the next", "phases", "main")
        terminal.press("s")
        terminal.expect("return body.velocity;", "Body.velocity")


def assert_slow_frames(frames):
    assert 290 <= frames["count"] <= 300 and frames["median"] < frames["p99"]
    assert frames["slow_fields"][0]["name"] == "Chunk.height"
    named = [frame["number"] for frame in frames["slowest"]
             if [field["name"] for field in frame["fields"][:1]] == ["Chunk.height"]]
    assert len(named) == 6 and len({number % 50 for number in named}) == 1


@pytest.mark.parametrize("name", ["tick", "::game::World::tick(signed int)"])
def test_planted_slow_frames_and_their_field_are_named(story, name):
    assert_slow_frames(profile(story, "frames", record=["--frame", name])["frames"])
    text = " ".join(dodprof("report", story.parent / "run.data").stdout.split())
    assert "in a slow frame in a usual one Chunk.height" in text


@needs_ordinary_sampling
def test_an_ordinary_user_gets_frames_and_whole_stacks(story):
    with public_folder() as folder:
        shutil.copy(story, folder)
        run(folder / "dodprof", "record", "--frame=World::tick", "./prog", "frames", cwd=folder,
            **AS_NOBODY)
        report = json.loads(dodprof("report", "--json", cwd=folder).stdout)
    assert_slow_frames(report["frames"])
    assert part_with(stacks_of(report), lambda _, stack: not stack["cut"]) > 0.9


@pytest.mark.parametrize("name, words", [("speed_of", "inlined every call of 'speed_of'"),
                                         ("draw(double)", "'game::World::draw(float)'")])
def test_a_function_that_cannot_mark_frames_is_refused_before_the_run(story, tmp_path, name, words):
    done = dodprof("record", "--frame", name, story, "frames", cwd=tmp_path, check=False)
    assert done.returncode == 2 and words in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("name, words", [("tock", "no function called 'tock' was found"),
                                         ("draw(float)", "was not called twice"),
                                         ("World::~World", "was not called twice"),
                                         ("sweep", "too often to mark")])
def test_a_run_without_frames_says_why_and_keeps_its_profile(story, name, words):
    report = profile(story, "busy", record=["--frame", name])
    assert report["frames"] is None and words in " ".join(report["warnings"])
    assert stacks_of(report)


RUST = """
pub struct World(u64);
pub trait System { fn run(&mut self); }
fn pause() { std::thread::sleep(std::time::Duration::from_millis(5)); }
impl World { #[inline(never)] pub fn tick(&mut self) { self.0 += 1; pause(); } }
impl System for World { #[inline(never)] fn run(&mut self) { self.0 += 2; pause(); } }
mod render { #[inline(never)] pub fn present(count: u64) { std::hint::black_box(count); } }
fn main() {
    let mut world = World(0);
    for _ in 0..40 { world.tick(); world.run(); render::present(world.0); }
}
"""


@pytest.mark.skipif(not shutil.which("rustc"), reason="there is no rustc")
@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["usual", "v0"])
def test_rust_names_as_people_write_them(tmp_path, flags):
    (tmp_path / "game.rs").write_text(RUST)
    program = compile_program(tmp_path / "game.rs", tmp_path, *flags)
    for name in "World::tick", "<World as System>::run", "game::render::present":
        assert 30 <= profile(program, record=["--frame", name])["frames"]["count"] < 40
