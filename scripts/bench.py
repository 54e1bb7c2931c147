"""Measure blindens beside its peers, and print a Markdown table. It needs Linux or macOS.

Every figure comes from a fresh process, with no compiled program kept unless its row says so. Cold
is the first call, and warm the median of the later ones. The peers are installed into .venv-peers.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

SCRIPTS = Path(__file__).resolve().parent
PEERS = SCRIPTS.parent / ".venv-peers"
CONTENDERS = "snorkel", "crowd_kit", "noisy_bradley_terry", "evalica"
NO_CACHE = {"JAX_ENABLE_COMPILATION_CACHE": "false"}
CROWD_KIT_SCRIPT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
DawidSkene().fit_predict(pandas.read_csv(sys.argv[1])).to_csv(sys.argv[2])
"""

Figures = dict[str, Any]


class Row(NamedTuple):
    """Some work, our figures and the other side's. `slower` turns the ratio of the times over."""

    work: str
    ours: Figures
    other: Figures | None = None
    slower: bool = False


Rows = Iterator[Row]

scratch = tempfile.TemporaryDirectory(prefix="blindens-bench-")
options = argparse.Namespace()


def scaled(count: int) -> int:
    return max(2, round(count * options.scale))


@cache
def peers_python() -> Path:
    python, wanted = PEERS / "bin" / "python", (SCRIPTS / "peers.txt").read_text()
    if not (PEERS / "ready").exists() or (PEERS / "ready").read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", SCRIPTS / "peers.txt"], check=True)
        (PEERS / "ready").write_text(wanted)
    return python


def process(*command: Any, **settings: str) -> Figures:
    """Run to the end: the last line of JSON that it prints, its seconds and its peak memory."""
    environment = {k: v for k, v in os.environ.items() if k != "JAX_COMPILATION_CACHE_DIR"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=environment | settings
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        output.seek(0), errors.seek(0)
        if status:
            raise RuntimeError(errors.read().strip().rpartition("\n")[2] or f"killed ({status})")
        last = output.read().strip().rpartition("\n")[2]
        printed = json.loads(last) if last.startswith("{") else {}
    unit = 1 if sys.platform == "darwin" else 1024
    gb = usage.ru_maxrss * unit / 1e9
    time.sleep(int(gb))  # taking back much memory slows whichever process comes next
    return {"cold": seconds, "gb": gb, **printed}


@cache
def prepared(name: str, *sizes: int) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch.name))
    process(sys.executable, SCRIPTS / "bench_inputs.py", folder, name, *sizes)
    return folder


def afresh(contender: str, folder: Path | None, repeats: int = 3, **given: Any) -> Figures:
    python = peers_python() if contender in CONTENDERS else sys.executable
    job = {"contender": contender, "folder": str(folder), "repeats": repeats, "options": given}
    return process(python, SCRIPTS / "bench_worker.py", json.dumps(job))


timed = cache(afresh)  # a figure that serves several rows is measured once


def in_turns(*sides: Callable[[], Figures]) -> list[Figures]:
    """Each side's median seconds and memory, over three turns."""
    turns = [[side() for side in sides] for _ in range(3)]
    return [
        {name: median(run[name] for run in runs) for name in ("cold", "gb")}
        for runs in zip(*turns, strict=True)
    ]


def command() -> Rows:
    compileall.compile_dir(SCRIPTS.parent / "blindens", quiet=1)  # as installing does, for the peer
    votes, another = prepared("rte") / "votes.csv", prepared("small") / "votes.csv"
    labels = Path(scratch.name, "labels.csv")

    def ours(*files: Path) -> Figures:
        """The last of these runs, by a user who has made none before."""
        home = tempfile.mkdtemp(dir=scratch.name)
        words = sys.executable, "-m", "blindens", "aggregate", "-o", labels
        return [process(*words, file, HOME=home, XDG_CACHE_HOME=home) for file in files][-1]

    script = peers_python(), "-c", CROWD_KIT_SCRIPT, votes, labels
    sides = partial(ours, another, votes), partial(ours, votes), partial(process, *script)
    later, first, peer = in_turns(*sides)
    work = "`blindens aggregate` on rte, {}, beside a Crowd-Kit script"
    yield Row(work.format("after a run on another file"), later, peer, slower=True)
    yield Row(work.format("the very first run"), first, peer, slower=True)


def predict() -> Rows:
    sizes = scaled(60)
    found = process(sys.executable, SCRIPTS / "bench_predict.py", prepared("rte"), sizes)
    for name, average in ("median", median), ("mean", mean):
        new, known = ({"warm": average(found[calls])} for calls in ("new", "known"))
        work = f"`predict` on a new batch size, beside a known one: the {name} of {sizes}"
        yield Row(work, new, known, slower=True)
    yield Row(f"`predict`: memory gained over those {sizes} sizes", {"gb": found["gained"]})


def dependent() -> Rows:
    data = prepared("paper", items := scaled(10**6))
    ours = timed("ours", data, 5, method="dependent", grouped=True)
    yield Row(f"`dependent`, {items:,} x 100, beside Snorkel", ours, timed("snorkel", data, 1))


def auto() -> Rows:
    data = prepared("paper", items := scaled(10**6))
    work = f"`auto`, {items:,} x 100, groups unknown, beside Snorkel"
    yield Row(work, timed("ours", data, method="auto"), timed("snorkel", data, 1))


def _dawid_skene(work: str, data: Path) -> Row:
    ours = timed("ours", data, method="dawid_skene", max_iter=10, tol=0)
    peer = timed("crowd_kit", data, 1, method="DawidSkene", n_iter=10, tol=float("-inf"))
    return Row(f"`dawid_skene`, {work}, 10 iterations, beside Crowd-Kit", ours, peer)


def sparse() -> Rows:
    items = scaled(10**6)
    yield _dawid_skene(f"{5 * items:,} sparse votes", prepared("crowd", items))


def ranking() -> Rows:
    """Evalica is much faster where the systems are numbers, so it is timed both ways."""
    data = prepared("comparisons", count := scaled(10**6), 1000)
    work = f"`ranking`, {count:,} comparisons of 1,000 systems {{}}, beside {{}}"
    for how, named in ("by name", True), ("by number", False):
        ours, peer = (timed(name, data, 5, named=named) for name in ("leaderboard", "evalica"))
        yield Row(work.format(how, "Evalica"), ours, peer, slower=True)
    peer = timed("noisy_bradley_terry", data, 1, n_iter=1)  # its default of 100 takes far longer
    yield Row(work.format(how, "1 iteration of Crowd-Kit's `NoisyBradleyTerry`"), ours, peer)


def rounds() -> Rows:
    for items in scaled(10**5), scaled(10**6):
        figures = timed("to_vote", prepared("crowd", items))
        yield Row(f"`to_vote`, {5 * items:,} sparse votes", figures)


def classes() -> Rows:
    items = scaled(20_000)
    many, few = (
        timed("ours", prepared("panel", items, 30, count), method="dependent", grouped=True)
        for count in (30, 3)
    )
    yield Row(f"`dependent`, {items:,} x 30, with 30 classes beside 3", many, few, slower=True)


def first_fit() -> Rows:
    items = scaled(20_000)
    folders = [prepared("panel", count, 30, 3) for count in (10 * items, items)]
    many, few = in_turns(*(partial(afresh, "ours", x, 0, method="auto") for x in folders))
    yield Row(f"`auto`, {10 * items:,} x 30, beside {items:,} x 30", many, few, slower=True)


def _of_kind(kind: str, votes: int) -> Figures:
    return afresh("of_kind", prepared(kind, votes), 0, kind=kind)


def kinds() -> Rows:
    votes = scaled(10**7)
    names = "ratings", "ordered", "answers"
    ratings, *others = in_turns(*(partial(_of_kind, kind, votes) for kind in names))
    for kind, figures in zip(names[1:], others, strict=True):
        yield Row(f"`{kind}`, {votes:,} votes, beside `ratings`", figures, ratings, slower=True)


def tenfold() -> Rows:
    votes, count = scaled(10**7), scaled(10**6)

    def row(work: str, figures: Callable[[int], Figures], size: int) -> Row:
        work = f"{work.format(f'{10 * size:,}')}, beside a tenth of them"
        return Row(work, figures(10 * size), figures(size), slower=True)

    for kind in "labels", "ordered", "ratings", "probabilities", "answers", "questions":
        yield row(f"`{kind}`, {{}} votes", partial(_of_kind, kind), votes)
    yield row(
        "`learn` from 100 checks, {} votes",
        lambda size: timed("learn", prepared("labels", size), 0, checks=100),
        votes,
    )
    yield row(
        "`ranking`, {} comparisons",
        lambda size: timed("leaderboard", prepared("comparisons", size, 1000), 0, named=False),
        count,
    )


def smoothing() -> Rows:
    values = "0.1,0.2,0.5,1,2,3,5,10"

    def sweep(line: str) -> Figures:
        out = tempfile.mkdtemp(dir=scratch.name)
        words = f"-m blindens.experiments.sweep {line} method=dependent data.items=1000 runs=10"
        return process(sys.executable, *words.split(), f"out={out}", **NO_CACHE)

    lines = {
        "as an `axis`": f"axis=method.smoothing values=[{values}]",
        "as the jobs of `-m`": f"-m method.smoothing={values}",
    }
    one, *several = in_turns(
        *(partial(sweep, x) for x in ("method.smoothing=0.5", *lines.values()))
    )
    for how, figures in zip(lines, several, strict=True):
        yield Row(f"A sweep over 8 values of `smoothing` {how}, beside one", figures, one, True)


def _runs(contender: str, how: str) -> Row:
    runs = scaled(100)
    sides = (timed(contender, None, runs=runs, batched=flag) for flag in (True, False))
    return Row(f"{runs} runs of `dependent`, 1,000 items, {how}, beside one at a time", *sides)  # type: ignore[arg-type]


def monte_carlo() -> Rows:
    yield _runs("sweep", "in the sweep's batches")


def vmap() -> Rows:
    yield _runs("vmap", "in one plain `vmap`")


def dense() -> Rows:
    items = scaled(10**5)
    yield _dawid_skene(f"{items:,} x 100", prepared("paper", items))


def mace_glad() -> Rows:
    for name in "mace", "glad":
        ours = timed("ours", prepared("rte"), method=name)
        peer = timed("crowd_kit", prepared("rte"), 1, method=name.upper())
        yield Row(f"`{name}` on rte, beside Crowd-Kit", ours, peer)


def growth() -> Rows:
    items = scaled(20_000)
    for name, given in (
        ("dependent", {"grouped": True}),
        ("dawid_skene", {"max_iter": 10, "tol": 0}),
        ("auto", {}),
    ):
        for size in (items, 30, 3), (10 * items, 30, 3), (items, 300, 3), (items, 30, 30):
            figures = timed("ours", prepared("panel", *size), method=name, **given)
            yield Row("`{}`, {:,} items x {} annotators x {} classes".format(name, *size), figures)


def files() -> Rows:
    items = scaled(10**6)
    figures = timed("read", prepared("csv", 2 * items), 0)
    yield Row(f"`read_votes`, {10 * items:,} rows of CSV", figures)
    figures = timed("stream", prepared("parquet", items), 0)
    yield Row(f"`aggregate_stream`, {10 * items:,} x 100 in Parquet", figures)


def imagenet() -> Rows:
    figures = timed("ours", prepared("imagenet"), 0, method="auto")
    yield Row("`auto` on imagenet, 1,000 classes", figures)


def cla() -> Rows:
    yield Row("`cla` on Reuters", process(sys.executable, SCRIPTS / "bench_cla.py", "reuters"))
    for items in scaled(25_000), scaled(100_000):
        figures = process(sys.executable, SCRIPTS / "bench_cla.py", "scale", items)
        yield Row(f"`cla`, {items:,} items x 256 features", figures)


USUAL = (
    command,
    predict,
    dependent,
    auto,
    first_fit,
    sparse,
    classes,
    kinds,
    monte_carlo,
    smoothing,
    ranking,
)
FURTHER = vmap, dense, mace_glad, growth, files, imagenet, cla, rounds, tenfold
CASES: dict[str, Callable[[], Rows]] = {case.__name__: case for case in USUAL + FURTHER}
FORMS = {"warm": "{:.3g} s", "cold": "{:.3g} s", "gb": "{:.3g} GB", "error": "{:.1%}"}


def line(row: Row) -> str:
    """Each cell is our figure, then the other side's, then for times their ratio."""
    cells = [row.work]
    for name, form in FORMS.items():
        values = [side[name] for side in (row.ours, row.other or {}) if side.get(name) is not None]
        cells.append(" / ".join(map(form.format, values)))
        if len(values) == 2 and name in ("warm", "cold"):
            share = values[0] / values[1]
            ratio = f"{share:.3g}x as long" if row.slower else f"{1 / share:.3g}x as fast"
            cells[-1] += f": **{ratio}**"
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    usual, further = ([case.__name__ for case in cases] for cases in (USUAL, FURTHER))
    parser = argparse.ArgumentParser(description=__doc__)
    cases = f"By default {', '.join(usual)}. There are also {', '.join(further)}, and all."
    parser.add_argument("cases", nargs="*", metavar="CASE", help=cases)
    parser.add_argument("--scale", type=float, default=1, help="shrinks generated inputs, as 0.02")
    names, failed = parser.parse_args(namespace=options).cases or usual, False
    if unknown := set(names) - {*CASES, "all"}:
        parser.error(f"there is no case {min(unknown)}; the cases are {', '.join(CASES)}")
    print("| Work | Warm | Cold | Peak memory | Error |\n|---|---|---|---|---|", flush=True)
    for name in CASES if "all" in names else names:
        try:
            for row in CASES[name]():
                print(line(row), flush=True)
        except RuntimeError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
