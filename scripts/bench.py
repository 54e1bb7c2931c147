"""Measure blindens beside its peers, and print Markdown tables. It needs Linux or macOS.

    python scripts/bench.py [CASE ...]

Every figure comes from a fresh process with no compilation cache. Cold is the first call, and warm
the median of the later ones. The peers are installed into .venv-peers.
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
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
PEERS = SCRIPTS.parent / ".venv-peers"
CROWD_KIT_SCRIPT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
DawidSkene().fit_predict(pandas.read_csv(sys.argv[1])).to_csv(sys.argv[2])
"""

Figures = dict[str, Any]
Rows = Iterator[tuple[str, Figures, Figures | None]]  # the work, our figures, and the peer's

scratch = tempfile.TemporaryDirectory(prefix="blindens-bench-")


@cache
def peers_python() -> Path:
    python, wanted = PEERS / "bin" / "python", (SCRIPTS / "peers.txt").read_text()
    if not (PEERS / "ready").exists() or (PEERS / "ready").read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", SCRIPTS / "peers.txt"], check=True)
        (PEERS / "ready").write_text(wanted)
    return python


def process(*command: Any) -> Figures:
    """Run to the end: the last line of JSON that it prints, its seconds and its peak memory."""
    environment = {k: v for k, v in os.environ.items() if k != "JAX_COMPILATION_CACHE_DIR"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=environment
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        output.seek(0), errors.seek(0)
        if status:
            raise RuntimeError(errors.read().strip().rpartition("\n")[2] or f"killed ({status})")
        printed = json.loads(output.read().strip().rpartition("\n")[2] or "{}")
    unit = 1 if sys.platform == "darwin" else 1024
    return {"cold": seconds, "gb": usage.ru_maxrss * unit / 1e9, **printed}


@cache
def prepared(name: str) -> Path:
    folder = Path(scratch.name, name)
    folder.mkdir()
    process(sys.executable, SCRIPTS / "bench_inputs.py", name, folder)
    return folder


@cache
def timed(contender: str, data: str, repeats: int = 3, **options: Any) -> Figures:
    python = peers_python() if contender in ("snorkel", "crowd_kit") else sys.executable
    folder = prepared(data) if data else ""
    job = {"contender": contender, "folder": str(folder), "repeats": repeats, "options": options}
    return process(python, SCRIPTS / "bench_worker.py", json.dumps(job))


def dependent() -> Rows:
    ours = timed("ours", "paper-1000000", 5, method="dependent", grouped=True)
    yield "`dependent`, 10⁶ x 100, beside Snorkel", ours, timed("snorkel", "paper-1000000", 1)


def auto() -> Rows:
    ours = timed("ours", "paper-1000000", method="auto")
    yield "`auto`, the same, groups unknown", ours, timed("snorkel", "paper-1000000", 1)


def dawid_skene() -> Rows:
    for work, data in ("10⁵ x 100", "paper-100000"), ("5·10⁶ sparse votes", "crowd"):
        ours = timed("ours", data, method="dawid_skene", max_iter=10, tol=0)
        peer = timed("crowd_kit", data, 1, method="DawidSkene", n_iter=10, tol=float("-inf"))
        yield f"`dawid_skene`, {work}, 10 iterations, beside Crowd-Kit", ours, peer


def mace_glad() -> Rows:
    for name in "mace", "glad":
        peer = timed("crowd_kit", "rte", 1, method=name.upper())
        yield f"`{name}` on rte, beside Crowd-Kit", timed("ours", "rte", method=name), peer


def command() -> Rows:
    votes, labels = prepared("rte") / "votes.csv", prepared("rte") / "labels.csv"

    compileall.compile_dir(SCRIPTS.parent / "blindens", quiet=1)  # as installing does, for the peer

    def whole(*words: Any) -> Figures:
        runs = [process(*words) for _ in range(3)]
        return {name: median(run[name] for run in runs) for name in ("cold", "gb")}

    ours = whole(sys.executable, "-m", "blindens", "aggregate", votes, "-o", labels)
    peer = whole(peers_python(), "-c", CROWD_KIT_SCRIPT, votes, labels)
    yield "`blindens aggregate` on rte, whole process, beside a Crowd-Kit script", ours, peer


def monte_carlo() -> Rows:
    for contender, how in ("sweep", "in the sweep's batches"), ("vmap", "in one plain `vmap`"):
        batched, looped = (timed(contender, "", batched=flag) for flag in (True, False))
        yield f"100 runs of `dependent`, 10³ items, {how}, beside one at a time", batched, looped


def growth() -> Rows:
    for name, options in (
        ("dependent", {"grouped": True}),
        ("dawid_skene", {"max_iter": 10, "tol": 0}),
        ("auto", {}),
    ):
        for size in (20_000, 30, 3), (200_000, 30, 3), (20_000, 300, 3), (20_000, 30, 30):
            figures = timed("ours", "panel-{}-{}-{}".format(*size), method=name, **options)
            yield "`{}`, {:,} items x {} annotators x {} classes".format(name, *size), figures, None


def files() -> Rows:
    yield "`read_votes`, 10⁷ rows of CSV", timed("read", "csv", 0), None
    yield "`aggregate_stream`, 10⁷ x 100 in Parquet", timed("stream", "parquet", 0), None


def imagenet() -> Rows:
    yield "`auto` on imagenet, 1,000 classes", timed("ours", "imagenet", 0, method="auto"), None


def cla() -> Rows:
    yield "`cla` on Reuters", process(sys.executable, SCRIPTS / "bench_cla.py", "reuters"), None
    for items in 25_000, 100_000:
        figures = process(sys.executable, SCRIPTS / "bench_cla.py", "scale", items)
        yield f"`cla`, {items:,} items x 256 features", figures, None


CASES: dict[str, Callable[[], Rows]] = {
    case.__name__: case
    for case in (
        dependent,
        auto,
        dawid_skene,
        mace_glad,
        command,
        monte_carlo,
        growth,
        files,
        imagenet,
        cla,
    )
}


def row(work: str, ours: Figures, peer: Figures | None) -> str:
    """Each cell is our figure, then the peer's, then for times how many times faster we are."""
    cells = [work]
    for name, form in (
        ("warm", "{:.3g} s"),
        ("cold", "{:.3g} s"),
        ("gb", "{:.2f} GB"),
        ("error", "{:.1%}"),
    ):
        values = [side[name] for side in (ours, peer or {}) if side.get(name) is not None]
        ratio = (
            f": **{values[1] / values[0]:.3g}x**" if len(values) == 2 and form.endswith("s") else ""
        )
        cells.append(" / ".join(map(form.format, values)) + ratio)
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    names, failed = parser.parse_args().cases or list(CASES), False
    if unknown := set(names) - set(CASES):
        parser.error(f"there is no case {min(unknown)}; the cases are {', '.join(CASES)}")
    print("| Work | Warm | Cold | Peak memory | Error |\n|---|---|---|---|---|", flush=True)
    for name in names:
        try:
            for measured in CASES[name]():
                print(row(*measured), flush=True)
        except RuntimeError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
