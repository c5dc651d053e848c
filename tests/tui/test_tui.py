"""Drives the real TUI in tmux, on profiles whose figures never vary."""
import os
import random
import re
import signal

import pytest

import profiles
from harness import DODPROF
from terminal import Terminal

SMALL, LARGE = (80, 24), (200, 60)
both_sizes = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "200x60"])


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    (folder / "game.c").write_text(profiles.SOURCE)
    return profiles.record(profiles.game(str(folder / "game.c")), folder)


def tui(recording, *flags, **options):
    terminal = Terminal(DODPROF, "report", "-i", recording, *flags, **options)
    terminal.expect("1 Overview")
    return terminal


def line_with(screen, text):
    return next(line for line in screen.splitlines() if text in line)


@both_sizes
def test_overview_opens_on_the_best_finding(game, size):
    with tui(game, size=size) as terminal:
        screen = terminal.expect("› 1. split Entity 1.8×", "8.0% of their cost is unnamed",
                                 "1 warning", "move uses 16 of every 256 bytes.", "q quit")
        assert "q quit" in screen.splitlines()[size[1] - 1]
        terminal.press("j", "j", "j").expect("! libz.so.1 has no debug information")
        terminal.press("End").expect("libz.so.1 no debug information", "inflate mov eax, [rsi]")
        terminal.press("q").expect("modes restored", "exit 0")


@both_sizes
def test_types_lead_to_the_map_and_the_source(game, size):
    with tui(game, size=size) as terminal:
        terminal.press("2").expect("Entity 256 B 8 B split", "Entity 256 B, 4 lines, 8 B in holes")
        screen = terminal.press("Enter").expect("68 4 B (hole)", "72 8 B double vel hot 15.0%",
                                                "int health warm", "char bag[168] cold")
        ruler, second = line_with(screen, "  56"), line_with(screen, "▏vel")
        assert second.index("▏vel") == ruler.rindex(" 8 ", 0, ruler.rindex(" 16 ")) + 1
        assert re.search(r" 64 .*·+▏vel", second)
        terminal.press("Enter").expect("game.c:3 in move", "e->pos += e->vel;",
                                       "40.0% reads 1203 addsd xmm0, [rax]")
        terminal.press("Escape").expect("(hole)")


@both_sizes
def test_the_map_marks_who_writes(game, size):
    with tui(game, size=size) as terminal:
        screen = terminal.press("2", "j", "Enter").expect(
            "long hits hot", "A: written by counter 7 b: read by checker 8")
        assert line_with(screen, "AAA").index("bbb") == line_with(screen, "▏hits").index("▏limit")


@both_sizes
def test_fields_loops_and_their_table(game, size):
    with tui(game, size=size) as terminal:
        terminal.press("3").expect("Entity.pos 30.0% 10.0% DRAM game.c:3", "(unnamed)",
                                   "level: estimated", absent=["TLB", "HITM"])
        terminal.press("Tab").expect("sequential, 256 B per iteration",
                                     "12.5% of each fetched line",
                                     "130 MB: 4096× L1, 256× L2, 4.0× LLC (estimated)",
                                     "32× the TLB's reach", "the trouble is the layout")
        terminal.press("l").expect("#1 move #2 heal", "pos 8 B hot 40.0% RW ·",
                                   "name 60 B cold 0% · ·", "health 4 B warm 5.0% · W")


@both_sizes
def test_sharing_shows_bytes_by_thread(game, size):
    with tui(game, size=size) as terminal:
        screen = terminal.press("5").expect("7 counter writer Stats.hits 0–7",
                                            "8 checker victim Stats.limit 8–15", "250 times")
        assert re.search(r"A ▏hits +·+$", screen, re.M)
        assert re.search(r"B ·+▏limit +·+$", screen, re.M)
        terminal.press("a").expect("2. pad Stats", "_Alignas(64) long limit;")


@both_sizes
def test_sharing_lists_every_suspect_after_the_findings(tmp_path, size):
    profile = profiles.with_suspects(profiles.owned(profiles.game(), profiles.BY_NONE))
    with tui(profiles.record(profile, tmp_path), size=size) as terminal:
        terminal.press("5").expect("confirmed estimated", "30.0% of memory cost (estimated)")
        terminal.press("End").expect("suspect line 0x1180 undecided", "Too few samples met")
        terminal.press("Home", "j").expect("Suspected of sharing: Config.depth",
                                           "costs too little", "0x1000 in process 7; 1 more")
        terminal.press("m").expect("long depth")


@both_sizes
def test_advice_has_both_maps_side_by_side(game, size):
    with tui(game, size=size) as terminal:
        terminal.press("6").expect("leave alone Config", "p predict")
        terminal.press("Enter").expect("now Entity 256 B, 4 lines new Entity 24 B, 1 line",
                                       "and EntityCold", "heal needs a second index.", "q back")
        terminal.press("End").expect("double vel;")


@both_sizes
def test_what_if_rescores_at_once(game, size):
    with tui(game, size=size) as terminal:
        terminal.press("2", "e").expect("What if: Entity", "size 256 → 256", "2 → 2 lines",
                                        "whole run 1× → 1× as fast, by the model")
        terminal.press("j", "J").expect("› 16 60 B char name[60]", "size 256 → 248", "2 → 1")
        terminal.press("c", "j", "c").expect("Entity 24 B, 1 line", "2 → 0.38 lines")
        assert float(re.search(r"whole run +1× → ([\d.]+)×", terminal.screen())[1]) > 1.3
        terminal.press("Enter").expect("char bag[168];", "q back", absent=["What if:"])
        terminal.press("q", "u", "u", "u").expect("size 256 → 256")
        terminal.press("u").expect("nothing to undo")
        terminal.press("a").expect("2 → 0.38 lines")
        terminal.press("r").expect("2 → 2 lines")
        terminal.press("q", "j", "e").expect("What if: Stats", "false sharing 30.0% remains")
        terminal.press("j", "p").expect("size 16 → 128", "false sharing 30.0% gone")


@both_sizes
def test_search_filter_sort_and_help(game, size):
    with tui(game, size=size) as terminal:
        terminal.press("3", "/", "STATS").expect("Search: STATS", "Stats.hits long")
        terminal.press("Enter", "n").expect("Stats.limit long", "4/7")
        terminal.press("n").expect("2/7")
        terminal.press("/", "nowhere").expect("no match")
        terminal.press("Enter", ">", ">").expect("▾field", "› 8.0% ▉ (unnamed)")
        terminal.press("I").expect("▴field", "Stats.limit long", "1/7")
        terminal.press("F4", "entity", "Enter").expect("entity: 1/3", absent=["Stats"])
        terminal.press("q").expect("Stats.hits", "/7")
        terminal.press("?").expect("Moving", "the what-if editor for it")
        terminal.press("/", "whole run", "Enter").expect("how many times as fast")
        terminal.press("Q").expect("exit 0")


def test_resizing_keeps_the_place(game):
    with tui(game) as terminal:
        terminal.press("3", "j").expect("Stats.hits long", absent=["│"])
        terminal.resize(*LARGE)
        screen = terminal.expect("│ Stats.hits long", "2/7")
        assert screen.splitlines()[59].endswith("2/7") and len(screen.splitlines()[59]) == 199
        terminal.resize(20, 4)
        terminal.expect("The window")
        terminal.resize(*SMALL)
        terminal.expect("Stats.hits long", "2/7", absent=["│"])


def test_miss_columns_fit_the_smallest_screen(tmp_path):
    profile = profiles.with_misses(profiles.game(), profiles.HARDWARE)
    with tui(profiles.record(profile, tmp_path)) as terminal:
        terminal.press("3").expect("L1 LLC TLB HITM", "Entity.pos 811 533 422 0", "all measured")


def test_long_names_keep_both_ends(tmp_path):
    with tui(profiles.record(profiles.crowd(40), tmp_path)) as terminal:
        screen = terminal.press("3", "End", "k").expect("154/155")
        assert re.search(r"app::Node<std::.*…>\.m3 ", line_with(screen, "›"))


def test_the_map_of_a_huge_struct_follows_the_cursor(tmp_path):
    members = [profiles.member(f"char m{i}[64]", 64 * i, 64, align=1) for i in range(100)]
    members += [profiles.member("char table[1073741824]", 6400, 1 << 30, align=1),
                profiles.member("long last", 6400 + (1 << 30), 8)]
    profile = {"types": [profiles.struct("World", 6408 + (1 << 30), members)]}
    with tui(profiles.record(profile, tmp_path)) as terminal:
        terminal.press("2", "Enter").expect("▏m0", "1/102")
        terminal.press("End").expect("▏table", "⋮ 16.8M more lines", "▏last", absent=["▏m0"])


def test_a_profile_with_nothing_in_it(tmp_path):
    with tui(profiles.record({}, tmp_path)) as terminal:
        terminal.expect("No cost was found")
        for key, text in [("2", "No cost was traced"), ("4", "No loop"),
                          ("5", "Sharing could not be seen"), ("6", "No advice: too few samples")]:
            terminal.press(key, "Enter", "e", "m", "j", ">", "/", "x", "Enter", "n").expect(text)
        terminal.press("q").expect("exit 0")


def test_large_offsets_keep_every_digit(tmp_path):
    profile = profiles.game()
    members = [profiles.member("int depth", 131072, 4, 0.01),
               profiles.member("int width", 131076, 4)]
    profile["types"][2] = profiles.struct("Config", 131080, members)
    profile["fields"][5] = profiles.field(profile["types"], 2, 0, profiles.L2)
    with tui(profiles.record(profile, tmp_path), size=LARGE) as terminal:
        terminal.press("2", "j", "j", "Enter").expect("131072 4", "131076 4", absent=["131k"])


def test_the_prediction_can_be_cancelled_and_run(game):
    with tui(game) as terminal:
        terminal.press("p", "q").expect("Cancelled.", "estimated by model")
        terminal.press("p").expect("The replay predicts", "by replay")


def test_a_prediction_that_fails_says_why_and_keeps_the_models_figure(tmp_path):
    profile = profiles.game()
    profile["advice"][0]["loops"] = []
    with tui(profiles.record(profile, tmp_path)) as terminal:
        terminal.press("p").expect("Not timed: it is about no particular loop", "1.8×",
                                   "estimated by model")


@pytest.mark.parametrize("size", [(40, 10), SMALL, LARGE])
def test_no_run_of_keys_breaks_it(game, size):
    dice = random.Random(size[0])
    keys = [*"123456jjjjjkkgGmlaeeeJJKKccurnN<>I?", "Enter", "Enter", "PageDown", "Tab",
            "/ a Enter", "F4 s Enter", "? q"]
    with tui(game, size=size) as terminal:
        for _ in range(4):
            terminal.press(*" ".join(dice.choices(keys, k=150)).split())
        terminal.press("Q").expect("exit 0")


def uses_colour(terminal):
    codes = re.findall(r"\x1b\[([\d;]*)m", terminal.screen(colours=True))
    return any(re.fullmatch(r"[34][0-8]", code) for each in codes for code in each.split(";"))


@pytest.mark.parametrize("flags, env, coloured", [
    ([], {}, True), ([], {"TERM": "screen"}, True), ([], {"TERM": "vt100"}, False),
    ([], {"NO_COLOR": "1"}, False), (["--color=never"], {}, False),
    (["--color=always"], {"NO_COLOR": "1"}, True)])
def test_heat_shows_with_and_without_colour(game, flags, env, coloured):
    with tui(game, *flags, env=env) as terminal:
        screen = terminal.press("2").expect("8 B in holes", "hole")
        assert uses_colour(terminal) == coloured
        assert ("|pos####|name---" in screen) != coloured


@pytest.mark.parametrize("flags, env", [(["--ascii"], {}), ([], {"LC_ALL": "C"})])
def test_ascii(game, flags, env):
    with tui(game, *flags, env=env) as terminal:
        for keys, text in [("1", "1.8x"), ("2e", "256 > 256"), ("3", "####"), ("4", "4096x"),
                           ("5", "0-7"), ("?", "Moving")]:
            screen = terminal.press(keys).expect(text)
            assert screen.isascii() and "\\u" not in screen


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "TERM", "ABRT", "USR1", "PIPE", "RTMIN"])
def test_any_signal_restores_the_terminal(game, name):
    number = signal.Signals[f"SIG{name}"]
    with tui(game) as terminal:
        assert terminal.show("alternate_on") == "1"
        os.kill(terminal.pid, number)
        terminal.expect("modes restored", f"exit {0 if name == 'INT' else 128 + number}")
        flags = [terminal.show(flag) for flag in ("alternate_on", "cursor_flag", "keypad_flag")]
        assert flags == ["0", "1", "0"]


def test_suspending_hands_the_terminal_back(game):
    with Terminal("bash", "--norc", "+o", "history", "-i") as terminal:
        terminal.press(f"{DODPROF} report {game}", "Enter").expect("1 Overview")
        terminal.press("C-z").expect("Stopped", absent=["1 Overview"])
        terminal.press("fg", "Enter").expect("1 Overview")
        terminal.press("5").expect("False sharing")


def test_keys_work_when_stdin_is_a_pipe(game):
    with tui(game, before="true |") as terminal:
        terminal.press("5").expect("False sharing")
        terminal.press("C-c").expect("modes restored", "exit 0")


@pytest.mark.parametrize("term", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_draw_gets_the_text(game, term):
    with Terminal(DODPROF, "report", "-i", game, env={"TERM": term}, size=LARGE) as terminal:
        terminal.expect("False sharing: Stats.hits", "modes restored", "exit 0")


def test_escapes_in_names_and_source_stay_text(tmp_path):
    title = "\x1b]2;seized\x07"
    (tmp_path / "game.c").write_text(f"\n\n{title}\n")
    profile = profiles.game(str(tmp_path / "game.c"))
    profile["fields"][0]["name"] = title
    with tui(profiles.record(profile, tmp_path)) as terminal:
        screen = terminal.press("3").expect("in move")
        assert screen.count(r"\x1b]2;seized\x07") == 3
        assert terminal.show("pane_title") != "seized"


def test_source_that_changed_since_the_run_is_not_quoted(tmp_path):
    (tmp_path / "game.c").write_text(profiles.SOURCE)
    profile = profiles.game(str(tmp_path / "game.c"))
    profile["run"]["started_at"] = 1000
    with tui(profiles.record(profile, tmp_path)) as terminal:
        terminal.press("3").expect("addsd", absent=["e->pos"])


@both_sizes
def test_calls_source_time_and_frames(tmp_path, size):
    (tmp_path / "game.c").write_text(profiles.SOURCE)
    story = profiles.with_story(profiles.game(str(tmp_path / "game.c")))
    with tui(profiles.record(story, tmp_path), size=size) as terminal:
        terminal.press("7").expect("7 Calls", "├ main", "│ ├ physics", "│ │ Entity.pos", "(cut")
        terminal.press("j", "C").expect("physics", "Entity.pos", absent=["audio"])
        terminal.press("G", "c").expect("each row is reached", "├ physics", "├ audio")
        terminal.press("s").expect("55.0% 3 e->pos += e->vel;", "Entity.vel", "void move(")
        terminal.press("8", "j").expect("phase, ! sharing 1─", "!!!", "1.000 to 2.000 s",
                                        "false sharing of Stats.hits")
        terminal.press("9").expect("120 frames of tick: median 16 ms", "#50 0.800 s 48 ms")
        terminal.press("j").expect("Frame 50 of thread 7", "Entity.pos 30 ms 2 ms")
