"""Prints each benchmark's figures, and exits 1 if any misses its target."""

import sys

from tests.bench import (
    archive,
    board,
    busy,
    commands,
    console,
    delivery,
    growth,
    guard,
    hosts,
    idle,
    plan,
    scale,
    summary,
    tokens,
    train,
    up,
    worktree,
)

BENCHMARKS = {
    "commands": commands.measure,
    "up": up.measure,
    "idle": idle.measure,
    "busy": busy.measure,
    "archive": archive.measure,
    "tokens": tokens.measure,
    "worktree": worktree.measure,
    "send": delivery.send,
    "done": delivery.done,
    "all": delivery.send_all,
    "growth": growth.measure,
    "plan": plan.measure,
    "scale": scale.measure,
    "guard": guard.measure,
    "board": board.measure,
    "summary": summary.measure,
    "train": train.measure,
    "console": console.measure,
    "hosts": hosts.measure,
}


def main(names):
    unknown = set(names) - set(BENCHMARKS)
    if unknown:
        sys.exit(f"There is no benchmark {unknown.pop()}. Known: {', '.join(BENCHMARKS)}")
    missed = False
    print(f"{'measure':64}{'figure':>8}{'target':>8}")
    for name in names or BENCHMARKS:
        for label, figure, target, detail in BENCHMARKS[name]():
            missed |= figure > target
            print(f"{label:64}{figure:8.2f}{target:8}  {'MISSED' if figure > target else 'ok':8}{detail}", flush=True)
    sys.exit(missed)


main(sys.argv[1:])
