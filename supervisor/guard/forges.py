"""The command lines of GitHub, Gitea and Forgejo, with which an agent would act under the user's name."""

from supervisor.guard.files import each
from supervisor.guard.policy import Policy
from supervisor.guard.shell_state import Options, RefusedError

PROGRAMS = each("gh tea fj")
PULLS = each("pr pull pulls")
MERGES = each("merge m")
# A comment or a review would pass for the user's go-ahead, and an edit could take a hold off.
SPEAKS = each("comment review approve lgtm a reject edit ready close reopen")


def judge(policy: Policy, name: str, args: list[str]) -> None:
    if name not in PROGRAMS:
        return
    subject, verb, *_ = [*Options(args, "-R --repo -l --login").operands, "", ""]
    if subject in PULLS and verb in MERGES:
        raise RefusedError("Only rig merges. Commit on your own branch and submit the work with `rig done`.")
    is_comment = (name, subject) in (("tea", "comment"), ("tea", "c"))
    if policy.on_forge and (is_comment or (subject in PULLS and verb in SPEAKS)):
        raise RefusedError(
            "That would be taken for the user's own word. Say it in `rig done --summary`, which rig posts."
        )
