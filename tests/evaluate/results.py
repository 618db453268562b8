"""What has been found so far. It is written as it comes, so that a run that is cut short can go on."""

import json
from collections import Counter
from typing import NamedTuple

from supervisor.host import files
from supervisor.model.text import age, counted
from tests.evaluate.repositories import Problem
from tests.evaluate.tasks import Commit

SIDES = ("team", "bare")


class Result(NamedTuple):
    commit: str
    side: str
    solved: bool
    why: str  # It was not solved, or was stopped.
    seconds: float
    tokens: int | None
    cost: float | None
    unpriced: list[str]


class Results:
    def __init__(self, folder, settings):
        self.folder = folder
        self.path = folder / "results.json"
        self.settings = settings
        saved = json.loads(self.path.read_bytes()) if self.path.exists() else {}
        differing = [name for name, value in saved.get("settings", {}).items() if settings.get(name) != value]
        if differing:
            raise Problem(f"{folder} holds results with another {', '.join(differing)}. Give another --out.")
        self.commits = {entry["id"]: Commit(**entry) for entry in saved.get("commits", ())}
        self.results = {(entry["commit"], entry["side"]): Result(**entry) for entry in saved.get("results", ())}

    def add_commit(self, commit):
        self.commits[commit.id] = commit
        self._save()

    def add(self, result, patch, output):
        stem = self.folder / f"{result.commit[:12]}-{result.side}"
        stem.with_suffix(".patch").write_bytes(patch)
        stem.with_suffix(".log").write_text(output)
        self.results[result.commit, result.side] = result
        self._save()

    def _save(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        commits = [commit._asdict() for commit in self.commits.values()]
        results = [result._asdict() for result in self.results.values()]
        files.write(
            self.path, json.dumps({"settings": self.settings, "commits": commits, "results": results}, indent=1)
        )

    def report(self, tasks):
        """Compare the sides, on the tasks that both have tried."""
        both = [task for task in tasks if all((task.id, side) in self.results for side in SIDES)]
        if not both:
            return "No task has been tried by both sides."
        by_side = {side: [self.results[task.id, side] for task in both] for side in SIDES}
        lines = [_columns("SIDE", "SOLVED", "TIME", "TOKENS", "COST")]
        for side, results in by_side.items():
            solved = f"{sum(result.solved for result in results)} of {len(results)}"
            lines.append(_columns(side, solved, *_figures(results)))
        pairs = Counter((team.solved, bare.solved) for team, bare in zip(*by_side.values(), strict=True))
        lines.append(f"Only the team solved {pairs[True, False]}, and only the bare agent {pairs[False, True]}.")
        return "\n".join(lines)


def _columns(side, solved, time, tokens, cost):
    return f"{side:6}{solved:11}{time:7}{tokens:13}{cost}"


def _figures(results):
    """Time, tokens and cost in all. What no CLI has reported is a dash."""
    tokens = [result.tokens for result in results if result.tokens is not None]
    costs = [result.cost for result in results if result.cost is not None]
    unpriced = sorted({runtime for result in results for runtime in result.unpriced})
    cost = "-"
    if costs:
        cost = "<$0.01" if sum(costs) < 0.005 else f"${sum(costs):,.2f}"
    if costs and unpriced:
        cost += f" (leaves out tokens that {', '.join(unpriced)} did not price)"
    return age(sum(result.seconds for result in results)), f"{sum(tokens):,}" if tokens else "-", cost


def line_for(result):
    word = "solved" if result.solved else "failed"
    why = f": {result.why}" if result.why else ""
    time, tokens, cost = _figures([result])
    return f"  {result.side:4}  {word}{why}  (time {time}, tokens {tokens}, cost {cost})"


def skipped_in_words(commits):
    reasons = Counter(commit.skipped for commit in commits if commit.skipped)
    tasks = counted(len(commits) - reasons.total(), "task")
    lines = [f"{tasks} from {counted(len(commits), 'commit')}; {reasons.total()} skipped."]
    return "\n".join([*lines, *(f"  {count:3}  {reason}" for reason, count in reasons.most_common())])
