"""A GTP program with one habit. Usage: fake_engine.py HABIT, with its log named by $FAKE_LOG.

Without a fault, it takes the first point that was never played on, three times, and then passes.
"""

import os
import subprocess
import sys
import time

habit = sys.argv[1]
played = []


def note(text, pid=None):
    with open(os.environ["FAKE_LOG"], "a") as log:
        print(pid or os.getpid(), text, file=log)


def first_free_point():
    points = [f"{column}{row}" for row in range(1, size + 1) for column in "ABCDE"[:size]]
    return next(point for point in points if point not in played)


def generate(command):
    if habit == "crash" or (habit == "crash-as-black" and command.endswith("B")):
        print("out of cheese", file=sys.stderr)
        sys.exit(3)
    if habit == "hang":
        time.sleep(600)
    while habit == "flood":
        print("= " + "A" * 1000)
    if habit == "chatty":
        print("thinking " * 100_000, file=sys.stderr)
    if habit == "lazy":
        return "= pass" if command.startswith("genmove") or len(played) > 3 else None
    faults = {"nonsense": "\x1b[2J hello", "refuse": "? no", "off-board": "= Z99"}
    return (faults | {"illegal": f"= {played[0]}", "resign": "= Resign"}).get(habit)


def answer(command):
    global size
    name, *arguments = command.split()
    if name == "list_commands":
        listed = "= time_settings\ntime_left" + "\nkgs-genmove_cleanup" * (habit == "lazy")
        return "? unknown command" if habit == "minimal" else listed
    if name == "boardsize":
        size = int(arguments[0])
        return "=" if size <= 5 else "? unacceptable size"
    if name == "clear_board":
        played.clear()
    if name == "play":
        played.append(arguments[1])
    if "genmove" in name:
        move = generate(command) or f"= {first_free_point() if len(played) < 6 else 'pass'}"
        played.append(move[2:])
        return move
    return "="


if "children" in sys.argv:
    for leaves_session in (False, True):
        note("child", subprocess.Popen(["sleep", "600"], start_new_session=leaves_session).pid)
for line in sys.stdin:
    note(line.strip())
    print(answer(line.strip()), end="\r\n\r\n" if habit == "minimal" else "\n\n", flush=True)
