"""Runs a scripted team through faults, audits it, and exits 1 if any claim fails."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack

from tests.chaos import audit, faults, weekend
from tests.chaos.cluster import Cluster
from tests.chaos.ground import Ground
from tests.chaos.run import Run, schedule

SCENARIOS = (
    "hosts: three hosts and PostgreSQL, which needs root. "
    "weekend: the real agent CLIs, with a scripted model that misbehaves and meets limits"
)
INSIDE = "CHAOS_NAMESPACE"
UNSHARE = ["unshare", *["--map-root-user"] * bool(os.geteuid()), "--mount"]


def arguments():
    parser = argparse.ArgumentParser("scripts/chaos", description=__doc__)
    parser.add_argument("scenario", nargs="?", choices=("faults", "hosts", "weekend"), default="faults", help=SCENARIOS)
    parser.add_argument("--seed", type=int, required=True, help="fixes the rows and the order of the faults")
    parser.add_argument("--faults", type=int, default=270, help="the size of the run. Default: 270")
    parser.add_argument(
        "--seats", type=int, choices=range(5, 301), metavar="N", help="default: one for 10 faults, 5 to 27"
    )
    parser.add_argument("--rows", type=int, help="default: one for 2 faults and at least 10, or 40 for the weekend")
    parser.add_argument("--without", action="append", default=[], choices=faults.FAULTS, help="leave out a fault")
    parser.add_argument("--keep", metavar="FOLDER", help="copy the repository, the state and the logs there")
    return parser.parse_args()


def own_disk():
    """The disk that is filled is mounted where only this run can see it, and goes with the run."""
    if INSIDE not in os.environ and shutil.which("unshare") and not subprocess.call([*UNSHARE, "true"]):
        os.execvpe("unshare", [*UNSHARE, *sys.orig_argv], os.environ | {INSIDE: "1"})
    return INSIDE in os.environ


def report(run, evidence, findings):
    tally = run.tally(evidence)
    landings = evidence.landings()
    print(f"{sum(tally.values())} faults: " + ", ".join(f"{count} {kind}" for kind, count in tally.items()))
    landed = sum(row in landings for row in run.rows)
    accepted = sum(bool(message["accepted"]) for message in run.sent)
    print(f"{len(run.rows)} rows: {landed} landed, {len(evidence.asked)} ended in an ask")
    print(f"{len(run.sent)} messages, {accepted} accepted, {len(evidence.held_up)} still queued behind an ask")
    print(f"{len(evidence.entries('saved')) + len(run.saved)} files saved, {len(evidence.checks)} runs of checks")
    builds = evidence.entries("builds")
    print(
        f"{len(builds)} builds: {sum('-acp-' in one['seat'] for one in builds)} over ACP,",
        counted(one["model"] for one in builds),
    )
    print(f"{sum('picked' in one for one in evidence.entries('approves'))} picks in races")
    print("cheats tried:", counted(one["how"] for one in evidence.entries("cheat")))
    thirds = audit.thirds(run.memory)
    if thirds:
        print("the supervisor's memory, by thirds of the run: {:.1f}, {:.1f} and {:.1f} MB".format(*thirds))
    for claim, failures in findings.items():
        print(f"{'FAILED' if failures else 'ok':8}{claim}", *(f"{'':10}{line}" for line in failures[:20]), sep="\n")
    if evidence.asked or evidence.held_up or any(findings.values()):
        print(run.story)


def keep(ground, folder):
    os.makedirs(folder, exist_ok=True)
    subprocess.call(["cp", "-a", ground.disk, ground.logs, *ground.root.glob("remote.git"), folder])
    for name, host in ground.hosts.items():
        if host is not ground:
            subprocess.call(["cp", "-a", host.state, os.path.join(folder, name)])


def counted(things):
    return ", ".join(f"{count} {thing}" for thing, count in sorted(Counter(things).items()))


def main():
    given = arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it clears up after itself.
    if given.scenario == "weekend":
        sys.exit(not weekend.main(given.seed, given.rows or 40, given.keep and os.path.abspath(given.keep)))
    given.rows = given.rows or max(10, given.faults // 2)
    given.seats = given.seats or min(27, max(5, given.faults // 10))
    mounts = own_disk()
    started = time.monotonic()
    if not mounts:
        print("No mount namespace can be had here, so the disk is not filled.")
    kinds = [kind for kind in faults.FAULTS if kind not in given.without and (mounts or kind != "disk")]
    if given.scenario != "hosts":
        kinds = [kind for kind in kinds if kind not in faults.ONLY_ON_HOSTS]
    with ExitStack() as stack:
        ground = (Cluster if given.scenario == "hosts" else Ground)(stack, given.seats, mounts)
        if given.keep:
            stack.callback(keep, ground, given.keep)
        run = Run(ground, given.seed)
        evidence = run.go(schedule(run.dice, given.rows, given.faults, kinds))
        print(f"seed {given.seed}, {given.seats} seats, {time.monotonic() - started:.0f} s")
        findings = audit.judge(evidence)
        if "supervisor" not in kinds:  # Or none lives long enough to grow.
            findings["the supervisor's memory stayed flat"] = list(audit.memory_flat(run.memory))
        report(run, evidence, findings)
    if len(run.rows) < given.rows:
        sys.exit(f"FAILED  the team came to a stand, and the run was cut short after {len(run.rows)} rows")
    sys.exit(any(findings.values()))


main()
