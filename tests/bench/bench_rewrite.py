"""Whether patches can be trusted: generated programs that use a struct in risky ways.

No patch may change what a program does, and most programs with no true hazard must be patched.
The hazards are model-labelled.
"""
import argparse
import os
import re
import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import ROOT, show

sys.path.insert(0, str(ROOT))
from tests.rewrite.generator.judge import FORCE, Verdict, judge, lay_out  # noqa: E402
from tests.rewrite.generator.project import Project, generate  # noqa: E402

GOAL = 90


@dataclass(frozen=True)
class Result:
    seed: int
    project: Project
    verdict: Verdict


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    if not seeds:
        raise ValueError(text)
    return seeds


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default=range(1000), metavar="FIRST[-LAST]",
                        help="0-999 by default")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--language", choices=["C", "C++"], help="skip the other's seeds")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="keep each project in FOLDER/SEED, as the judge left it")
    parser.add_argument("--dump", type=Path, metavar="FOLDER",
                        help="only write and build each project in FOLDER/SEED")
    parser.add_argument("--self-check", action="store_true",
                        help="hold the unpatched programs to the standard of patched ones")
    return parser.parse_args()


def empty_folder(parent: Path, seed: int) -> Path:
    folder = parent.resolve() / str(seed)
    if (folder / "compile_commands.json").exists() and (folder / "prog").exists():
        shutil.rmtree(folder)
    return folder


def dump(seed: int, project: Project, folder: Path) -> None:
    lay_out(project, folder)
    print(f"seed {seed}: {project.standard}, {project.kind}; uses: {', '.join(project.uses)}; "
          f"hazards: {', '.join(project.hazards) or 'none'}")
    print(shlex.join([str(FORCE), str(folder / "prog"), project.type_name, project.layout]))


def try_seed(seed: int, project: Project, options: argparse.Namespace) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        folder = empty_folder(options.keep or Path(scratch), seed)
        verdict = judge(project, folder, options.self_check)
    if verdict.outcome in ("broken", "unsound"):
        print(f"seed {seed} is {verdict.outcome} ({project.language} {project.kind}; "
              f"{', '.join(project.uses)}): {verdict.why[:400]}", flush=True)
    return Result(seed, project, verdict)


def show_failures(what: str, results: list[Result], outcome: str) -> bool:
    seeds = [result.seed for result in results if result.verdict.outcome == outcome]
    show(what, len(seeds), f"of {len(results)}", at_most=0)
    if seeds:
        print("  seeds:", *seeds)
    return not seeds


def patched_share(results: list[Result]) -> float:
    return 100 * sum(result.verdict.outcome == "patched" for result in results) / len(results)


def show_refusals(results: list[Result]) -> None:
    seeds: dict[str, list[int]] = {}
    for result in results:
        if result.verdict.outcome == "refused":
            # Places and names differ between programs that are refused for one reason.
            names = "|".join(re.findall(r"[a-z]\w*|[A-Z]\w*",
                                        f"{result.project.type_name} {result.project.layout}"))
            reason = re.sub(r"[\w/]+\.(c|cpp|h)\b(:\d+)*", "FILE", result.verdict.why)
            reason = re.sub(rf"`[^`]*`|\b({names})(_t)?\b", "_", reason)
            seeds.setdefault(reason, []).append(result.seed)
    for reason, found in sorted(seeds.items(), key=lambda pair: -len(pair[1]))[:20]:
        print(f"{len(found):>5} refused: {reason}\n      seeds:", *found)


def show_harmless(results: list[Result]) -> bool:
    harmless = [result for result in results if not result.project.hazards]
    if not harmless:
        return True
    show(f"patched, of {len(harmless)} with no true hazard", patched_share(harmless), "%",
         at_least=GOAL)
    groups: dict[str, list[Result]] = {}
    for result in harmless:
        groups.setdefault(f"{result.project.language} {result.project.kind}", []).append(result)
    for name, group in sorted(groups.items()):
        show(f"  {name}, of {len(group)}", patched_share(group), "%")
    show_refusals(harmless)
    return patched_share(harmless) >= GOAL


def main() -> int:
    options = parse_options()
    projects = {seed: project for seed in options.seeds
                if options.language in (None, (project := generate(seed)).language)}
    if options.dump:
        for seed, project in projects.items():
            dump(seed, project, empty_folder(options.dump, seed))
        return 0
    if not options.self_check and not FORCE.exists():
        raise SystemExit(f"{FORCE} is missing: run `make unit-tests`")
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda seed: try_seed(seed, projects[seed], options), projects))
    met = show_failures("programs that fail before any patch", results, "unsound")
    if not options.self_check:
        met &= show_failures("patches that break a program", results, "broken")
        met &= show_harmless(results)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
