"""Measures a team beside one bare agent, on the commits of REPO, with your own model accounts.

Each commit's message is the task, and its tests are the hidden judge. It says what it may spend, and asks, before it
calls a model. It runs the repository's set-up and tests, and the agents' code, so use it only on code that you trust.
"""

import argparse
import hashlib
import signal
import sys
from pathlib import Path

import supervisor
from supervisor import runtimes
from supervisor.model.errors import RigError
from supervisor.model.settings import Amount
from supervisor.model.text import age, counted, duration, excerpt
from supervisor.rules import budget, steps
from tests.evaluate import results, tasks
from tests.evaluate.judge import Commands, Judge
from tests.evaluate.repositories import Problem, Source, scratch_folder
from tests.evaluate.results import SIDES, Result, Results
from tests.evaluate.team_files import TeamFiles
from tests.evaluate.trial import RIG, Trial

DEFAULT_BUDGET = "$5 or 2M tokens"
MUST_MATCH = ("agent", "model", "effort", "budget", "time", "check", "setup", "sandbox")  # For a run to go on.


def count(text):
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a number from 1 up")
    return int(text)


def seconds(text):
    try:
        length = duration(text)
    except RigError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if not length:
        raise argparse.ArgumentTypeError("it must be more than nothing")
    return length


def arguments():
    parser = argparse.ArgumentParser("scripts/evaluate", description=__doc__)
    add = parser.add_argument
    add("repo", metavar="REPO", help="a clone, which is only read")
    add("--agent", required=True, metavar="RUNTIME", help="the bare agent's CLI, such as claude or codex")
    add("--model", help="the bare agent's model (default: its CLI's)")
    add("--effort", help="the bare agent's effort (default: its CLI's)")
    add("--team", default="pair", metavar="FILE|TEMPLATE", help="the team (default: pair)")
    add("--tasks", type=count, default=5, metavar="N", help="how many tasks (default: 5)")
    add("--commits", type=count, default=100, metavar="N", help="how far back to look for them (default: 100)")
    add("--budget", default=DEFAULT_BUDGET, metavar="AMOUNT", help="for one side on one task (default: '%(default)s')")
    add("--time", type=seconds, default="30m", metavar="DURATION", help="for one side on one task (default: 30m)")
    add("--check", metavar="COMMAND", help="runs the tests (default: the team file's, or else detected)")
    add("--setup", metavar="COMMAND", help="installs what they need (default: the team file's, or else detected)")
    add("--sandbox", action="store_true", help="put every agent in rig's sandbox, which hides the rest of the disk")
    add("--out", type=Path, default="evaluation", metavar="DIR", help="for the results; a run goes on from those there")
    add("--dry-run", action="store_true", help="find the tasks and say what would be spent, but call no model")
    add("--yes", action="store_true", help="do not ask before spending")
    return parser.parse_args()


class Evaluation:
    def __init__(self, given):
        self.given = given
        self.source = Source(given.repo)
        if any(Path(path).resolve().is_relative_to(self.source.path) for path in (RIG, supervisor.__file__)):
            raise Problem(f"rig itself runs from {self.source.path}, so the agents would find it. Give another clone.")
        self.allowed = budget.parse(budget.amounts(given.budget))
        if not any(self.allowed):
            raise Problem(f"An evaluation needs a budget, such as --budget '{DEFAULT_BUDGET}'.")
        self.team_files = TeamFiles(given, self.source, budget.amounts(given.budget))
        self.judge = Judge(self.source, Commands(self.team_files.setup, self.team_files.check), max(given.time, 600))
        team = hashlib.sha256(repr(self.team_files.team.model_dump(warnings=False)).encode()).hexdigest()[:12]
        self.results = Results(given.out.resolve(), {"team": team} | {name: vars(given)[name] for name in MUST_MATCH})

    def find_tasks(self):
        examined = []
        found = []
        for commit in tasks.main_line(self.source, self.given.commits):
            if commit not in self.results.commits:
                self.results.add_commit(tasks.examine(self.source, self.judge, commit))
            examined.append(self.results.commits[commit])
            print(f"{commit[:8]}  {excerpt(examined[-1].subject, 50):50}  {examined[-1].skipped or 'a task'}")
            if not examined[-1].skipped:
                found.append(examined[-1])
            if len(found) == self.given.tasks:
                break
        print(results.skipped_in_words(examined))
        return found

    def announce(self, tries):
        """Say who would work, who pays and how much it can come to. Refuse a budget that could not stop somebody."""
        print()
        for side in SIDES:
            with scratch_folder() as folder:
                preview = Trial(self.source, self.team_files, side, tries[0][0], folder).preview()
            for seat in preview["seats"]:
                for step in seat["steps"] or [seat]:
                    runs = steps.label(step["runtime"], step.get("model"), step.get("effort"))
                    print(f"{side}: {seat['name'].partition('@')[0]} on {runs}, paid by {step['billing'] or 'unknown'}")
                    self._require_bounded(step["runtime"])
            for warning in preview["warnings"] if side == "team" else ():
                print(f"{side}: {warning}")
        most = Amount(*(part * len(tries) for part in self.allowed))
        each = f"{budget.words(self.allowed)} or after {age(self.given.time)}"
        print(f"{counted(len(tries), 'run')} to make, each stopped at {each}.")
        print(f"That is at most {budget.words(most)}, give or take a response for each seat.")

    def _require_bounded(self, runtime):
        reported = runtimes.named(runtime).reports
        if not reported:
            print(f"{runtime} may report no usage, and then only --time stops it.")
        elif not any(getattr(self.allowed, unit) for unit in reported):
            raise Problem(f"{runtime} reports no cost. Give tokens too, as in --budget '{DEFAULT_BUDGET}'.")

    def run(self, task, side):
        with scratch_folder() as folder:
            attempt = Trial(self.source, self.team_files, side, task, folder).run(self.given.time, self.allowed)
        verdict = self.judge.verdict(task.id, attempt.patch, task.tests_run)
        reasons = [attempt.ending, verdict.why, "it looked in the source repository" if attempt.has_seen_source else ""]
        solved = verdict.passed and not attempt.has_seen_source
        why = "; ".join(filter(None, reasons))
        result = Result(task.id, side, solved, why, attempt.seconds, attempt.tokens, attempt.cost, attempt.unpriced)
        self.results.add(result, attempt.patch, verdict.output)
        print(results.line_for(result))


def is_agreed(given):
    if given.yes:
        return True
    if not sys.stdin.isatty():
        raise Problem("Nothing was spent. To go ahead without being asked, add --yes.")
    return input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")


def evaluate(given):
    evaluation = Evaluation(given)
    found = evaluation.find_tasks()
    if not found:
        raise Problem("No commit makes a task. Try --commits, --check or --setup, with another --out.")
    tries = [(task, side) for task in found for side in SIDES if (task.id, side) not in evaluation.results.results]
    if tries:
        evaluation.announce(tries)
        if given.dry_run or not is_agreed(given):
            return
    try:
        for number, (task, side) in enumerate(tries):
            if not number or task != tries[number - 1][0]:
                print(f"\n{task.id[:8]}  {excerpt(task.subject, 70)}")
            evaluation.run(task, side)
    finally:
        print(f"\n{evaluation.results.report(found)}\nThe results, patches and logs are in {evaluation.results.folder}")


def main():
    given = arguments()
    sys.stdout.reconfigure(line_buffering=True)
    for ending in (signal.SIGTERM, signal.SIGHUP):  # So that the agents are ended too.
        signal.signal(ending, signal.default_int_handler)
    try:
        evaluate(given)
    except (Problem, RigError, OSError) as problem:
        sys.exit(str(problem))
    except (KeyboardInterrupt, EOFError):
        sys.exit("Stopped. The same command goes on from here.")


main()
