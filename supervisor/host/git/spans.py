"""The change between two commits: moving it to another commit, taking it back out, and what it touches."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from supervisor.host.git import replaying
from supervisor.host.git.merging import TrialMerge
from supervisor.host.git.repository import NO_PROGRAMS, Git
from supervisor.host.git.runner import split_entries

# The first line and the count of lines that a hunk replaces.
OLD_LINES = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? ")
MOST_HUNKS = 200
PATTERNS = {"GIT_LITERAL_PATHSPECS": "0"}


class Span(NamedTuple):
    """A change, as the commit before it and the commit after it."""

    before: str
    after: str

    def backwards(self) -> "Span":
        return Span(self.after, self.before)


def apply(git: Git, span: Span, onto: str, settings: Mapping[str, str] | None = None) -> TrialMerge:
    """Make a change on top of another commit or tree, without touching any checkout."""
    return TrialMerge(*replaying.three_way(git, span.before, onto, span.after, settings))


def since(git: Git, earlier: Span, later: Span) -> Span:
    """Return what a later version of a change adds to an earlier one, apart from what came with a newer base.

    The earlier one is moved onto that base first. Where it conflicts there, the result shows how that was resolved.
    """
    if earlier.before == later.before:
        return Span(earlier.after, later.after)
    drivers = git.maybe("config", "--name-only", "--get-regexp", r"^merge\..*\.driver$") or ""
    plain = dict.fromkeys(drivers.splitlines(), "git merge-file %A %O %B") | {"merge.renormalize": "false"}
    return Span(apply(git, earlier, later.before, plain).tree or earlier.after, later.after)


def patch(git: Git, span: Span, paths: Sequence[str], stat_width: int = 0) -> str:
    """Return all of a change's diff, or with a width its `--stat`. The paths are patterns, as they are for git."""
    shape = [f"--stat={stat_width}"] if stat_width else []
    return git.run("diff", "--no-color", *NO_PROGRAMS, *shape, *span, "--", *paths, env=PATTERNS)


def line_counts(git: Git, span: Span, paths: Sequence[str]) -> list[tuple[str, int | None, int | None]]:
    """List each changed file with how many lines it gains and loses. A binary file has neither count."""
    options = ("--numstat", "-z", "--no-renames", *NO_PROGRAMS)
    counts: list[tuple[str, int | None, int | None]] = []
    for entry in split_entries(git.run("diff", *options, *span, "--", *paths, env=PATTERNS)):
        added, removed, path = entry.split("\t", 2)
        counts.append((path, None, None) if added == "-" else (path, int(added), int(removed)))
    return counts


def latest_first(git: Git, commits: Sequence[str]) -> list[str]:
    """Sort commits so that each comes before its ancestors, and otherwise by date."""
    if len(commits) < 2:
        return list(commits)
    shared = git.maybe("merge-base", "--octopus", *commits)
    older = ["--not", f"{shared}^@"] if shared else []
    wanted = set(commits)
    return [
        commit for commit in git.run("rev-list", "--date-order", *commits, *older, "--").split() if commit in wanted
    ]


def commits_of(git: Git, span: Span) -> set[str]:
    return set(git.run("rev-list", f"{span.before}..{span.after}", "--").split())


def files_of(git: Git, spans: Iterable[Span]) -> dict[Span, set[str]]:
    """Find the files that each of many changes touches, with one run of git."""
    pending = list(dict.fromkeys(spans))
    feed = "".join(f"{span.after} {span.before}\n" for span in pending).encode()
    options = ("--stdin", "--always", "-r", "-z", "--name-only", "--no-renames")
    status, output, errors = git.call("diff-tree", *options, feed=feed)
    if status:
        raise git.failure("diff-tree", errors)
    files: dict[Span, set[str]] = {}
    current: set[str] = set()
    for entry in filter(None, output.split("\0")):
        if pending and entry == pending[0].after:  # Each list of files is headed by its commit.
            current = files.setdefault(pending.pop(0), set())
        else:
            current.add(entry)
    return files


def writers_of_changed_lines(git: Git, span: Span, path: str) -> set[str]:
    """Return the commits that wrote the lines of a file which a change rewrites or deletes."""
    patch = git.run("diff", *NO_PROGRAMS, "--no-color", "--unified=0", "--inter-hunk-context=0", *span, "--", path)
    ranges = [f"-L{first},+{count or 1}" for first, count in OLD_LINES.findall(patch) if count != "0"]
    if not ranges:
        return set()
    options = ("--incremental", "--no-textconv", "--ignore-revs-file=", *ranges[:MOST_HUNKS])
    blame = git.call("blame", *options, span.before, "--", path).output  # A submodule has no lines to blame.
    return set(re.findall(r"(?m)^([0-9a-f]{40,}) \d+ \d+ \d+$", blame))
