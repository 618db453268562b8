"""Telling an agent what is wrong with its commits, and the commands that fix its branch."""

import shlex
from collections.abc import Sequence

from supervisor.model.findings import MAX_FILE, Finding, Kind
from supervisor.model.text import listed

MOST_SHOWN = 12
PROBLEMS = {
    Kind.PROTECTED: "is a file for credentials",
    Kind.SECRET: "holds {detail}",
    Kind.LARGE: f"is {{detail}}, and a file may be {MAX_FILE >> 20} MB at most",
    Kind.MARKERS: "has conflict markers",
    Kind.LINK: "is a link that leads out of the repository",
    Kind.SUBMODULE: "{detail}",
    Kind.LFS: "is an LFS pointer whose content is neither here nor on the remote",
    Kind.REVIVED: "brings back {detail}, which was taken off the trunk",
    Kind.MIXED_IN: "brings back the change of {detail}, which was taken off the trunk",
}
REMEDIES = {
    Kind.SECRET: "Take the value out, and read it from the environment. A test can put a fake key together as it runs.",
    Kind.MARKERS: "Resolve each conflict and delete its markers. Markers that are meant as an example can be indented.",
    Kind.LFS: "Put the real file in place of each pointer, or delete it.",
}
UPDATE = "git -c submodule.active=. submodule update"  # Unlike --init, this leaves the shared settings alone.
UNWANTED = (Kind.PROTECTED, Kind.LARGE, Kind.LINK)


def squash(onto: str) -> str:
    """Return the command that makes a branch one commit.

    Resetting to the trunk itself would undo what has landed since.
    """
    return f'git reset --soft "$(git merge-base HEAD {shlex.quote(onto)})" && git commit -m "WHAT IT DOES"'


def passing_strays(paths: Sequence[str], onto: str) -> str:
    return (
        f"Earlier commits change files outside the scope, though later ones undo that: {listed(paths)}. "
        f"Make your branch one commit, which leaves them behind: {squash(onto)}"
    )


def submodule_work(paths: Sequence[str]) -> str:
    return (
        f"There is work in a submodule that would not be submitted: {listed(paths)}. Commit its pointer, if its own "
        f"remote has that commit. If a change has to be made there, say so with rig ask.\n"
        f"Otherwise drop it: git reset -q -- {shlex.join(paths)} && {UPDATE} --force"
    )


def advice(findings: Sequence[Finding], onto: str, present: frozenset[str], moving: str) -> str:
    """Tell an agent what is wrong with its commits, and how to fix that.

    `present` are the paths that the head still changes. `moving` is the command that moves its own commits off any
    dropped ones.
    """
    dropped = [finding.commit[:12] for finding in findings if finding.kind == Kind.DROPPED]
    if dropped:  # The other repairs count from the trunk, so this one has to come first.
        return f"{onto} was rewritten without {listed(dropped, 3)}, which must stay off it. Move your commits: {moving}"
    if not findings:
        return ""
    problems = [*_undone(findings, onto), *(_problem(finding) for finding in findings if finding.kind != Kind.UNDONE)]
    lines = problems[:MOST_SHOWN]
    if len(problems) > MOST_SHOWN:
        lines.append(f"There are {len(problems) - MOST_SHOWN} more.")
    steps = _steps([finding for finding in findings if finding.path in present], onto)
    steps.append(f"Earlier commits would stay in the history, so make your branch one: {squash(onto)}")
    lines.append("To fix your branch:")
    lines += [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    return "\n".join(lines)


def _problem(finding: Finding) -> str:
    subject = f"{finding.path}, in {finding.commit[:12]}," if finding.path else f"The message of {finding.commit[:12]}"
    return f"{subject} {PROBLEMS[finding.kind].format(detail=finding.detail)}."


def _undone(findings: Sequence[Finding], onto: str) -> list[str]:
    by_commit: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.kind == Kind.UNDONE:
            by_commit.setdefault(finding.commit, []).append(finding)
    problems = []
    for commit, undone in by_commit.items():
        name = f"row {undone[0].number}" if undone[0].number else commit[:12]
        problems.append(
            f"Your branch undoes {name} ({undone[0].detail}), which came after it left {onto}, "
            f"in: {listed((finding.path for finding in undone), 5)}. "
            f"Only if the row asks for that, say `Reverts {name}` in a commit's message."
        )
    return problems


def _steps(findings: Sequence[Finding], onto: str) -> list[str]:
    """List what to do to the files that are still there."""
    kinds = {finding.kind for finding in findings}
    base = f'"$(git merge-base HEAD {shlex.quote(onto)})"'
    steps = []
    undone = list(dict.fromkeys(finding.commit[:12] for finding in findings if finding.kind == Kind.UNDONE))
    if undone:
        picks = " && ".join(f"git cherry-pick -n -m1 {commit}" for commit in undone)
        steps.append(f"Put that work back, keeping both sides of any conflict: {picks} && {UPDATE}")
    paths = _paths(findings, *UNWANTED)
    if paths:
        steps.append(
            f"Take these out of git: git reset -q {base} -- {paths}\n"
            "   If that leaves them as uncommitted files, delete them or list them in .gitignore."
        )
    if Kind.LARGE in kinds:
        steps.append("A large file that is needed belongs in Git LFS, if the repository uses that.")
    steps += _steps_to_drop_again(findings, base)
    paths = _paths(findings, Kind.SUBMODULE)
    if paths:
        steps.append(
            f"Point at a commit that the submodule's own remote has. To go back: git reset -q {base} -- {paths}"
            f" && {UPDATE}\n"
            "   A repository that you made inside this one is not cloned with it: delete its .git, and add its files.\n"
            "   If the change has to be made in the submodule, say so with rig ask."
        )
    edits = [remedy for kind, remedy in REMEDIES.items() if kind in kinds]
    if edits:
        steps += [*edits, "Stage those edits: git add -u"]
    return steps


def _paths(findings: Sequence[Finding], *kinds: Kind) -> str:
    paths = dict.fromkeys(finding.path for finding in findings if finding.kind in kinds)
    return shlex.join(list(paths)[:MOST_SHOWN])


def _steps_to_drop_again(findings: Sequence[Finding], base: str) -> list[str]:
    """List how to take out what was dropped from the trunk, and has come back."""
    steps = []
    paths = _paths(findings, Kind.REVIVED)
    if paths:
        steps.append(f"Make these as the trunk has them: git restore -SW --source={base} -- {paths}")
    for commit in dict.fromkeys(finding.detail for finding in findings if finding.kind == Kind.MIXED_IN):
        paths = _paths([finding for finding in findings if finding.detail == commit], Kind.MIXED_IN)
        steps.append(f"Take its lines out, and keep yours: git diff-tree -p {commit} -- {paths} | git apply -R --3way")
    return steps
