"""How long a person waits for the engine, the page and training, with nothing compiled yet.

    python experiments/benchmarks/starting.py RECORD.sgf

It times whichever `zero` this Python imports, so PYTHONPATH can point it at another commit.
"""

import concurrent.futures
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener


@contextlib.contextmanager
def zero(cache, *arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "zero", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def stopwatch():
    began = time.monotonic()
    return lambda what: print(f"{time.monotonic() - began:6.1f} s  {what}", flush=True)


def engine(folder):
    for cache in ("an empty", "a warm"):
        report = stopwatch()
        with zero(folder, "gtp") as process:
            print("boardsize 19\nclear_board\ngenmove b", file=process.stdin, flush=True)
            next(line for line in process.stdout if line.strip("= \n"))
            report(f"from launch to the engine's first 19x19 move, with {cache} cache")


def page(folder, record):
    with zero(folder, "serve", "--port", "0") as process:
        url = process.stdout.readline().split()[1]

        def post(route, body, kind="json"):
            request = Request(f"{url}/api/{route}", body, {"Content-Type": f"application/{kind}"})
            return build_opener(ProxyHandler({})).open(request)

        def review():
            moves = post("review", game)
            next(moves)
            report("to the first move of its review")
            report(f"to the last of the review's {1 + len(list(moves))} moves")

        report = stopwatch()
        game = json.dumps(json.load(post("open", record, "octet-stream"))["game"]).encode()
        with concurrent.futures.ThreadPoolExecutor() as threads:  # The page asks for both at once.
            reviewing = threads.submit(review)
            post("analyse?tab=a", game).read()
            report("from opening the record to its first analysis")
            reviewing.result()


def training(folder):
    report = stopwatch()
    with zero(folder / "cache", "train", "--run-dir", str(folder / "run")) as process:
        process.stdout.readline()
        report("from launch to the first line of zero train")
        next(line for line in process.stdout if line.startswith("iteration 1 "))
        report("to the end of its first iteration")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        engine(Path(scratch, "engine"))
        page(Path(scratch, "page"), Path(sys.argv[1]).read_bytes())
        training(Path(scratch, "training"))
