"""A row's success criteria, and its last reviewer's answer to each."""

import re
from collections.abc import Sequence

from supervisor.model.errors import RigError
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import contract

# A list item such as `- [ ] It loads` or `1. It loads`. The groups are its indentation and its text.
ITEM = r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s*)?(.*)"
BLANK = "<what shows that it is met>"
LONGEST_LINE = 2000
# Such as `1.`, `(1)`, `- **1.**`, `| 1 |` and `Criterion 1 -`, but neither `1.5` nor `1-3`.
NUMBERED = (
    r"(?i)(?P<lead>[^\w]*(?:\[x\]\W*)?)"
    r"(?:(?:(?:success\s+)?criteri(?:on|a)\s*#?|s?c|ac|#)(?P<named>\d{1,3})(?![-–.]?\w)"
    r"|(?P<bare>\d{1,3})[*_\s]*(?:[):\]|—]|[-–.](?!\d)))"
    r"[*_\s.:)|—–-]*(?P<rest>.*)"
)
OTHER_BUSINESS = r"(?i)[\s>*-]*(accept|quote)\**:"  # Lines about changed tests.
CLAUSE_END = r"[.:;,()\[\]|—–→]|\s-+>?\s"
# For example: `not met` or `this is only partly implemented`, but not `not met before this change`.
DENIAL = (
    r"(?i)(?:but |so |and )?(?:(?:this|that|it)(?: one| criterion)?|(?:the )?criterion(?: \d+)?)?(?:'s| ?is| ?was)? ?"
    r"(?:unmet|(?:not|isn't|isn’t|only partly|only partially|partly|partially)(?: fully| yet| really)? "
    r"(?:met|satisfied|fulfilled|implemented))\b"
    r"(?! (?:before|until|without|previously|earlier|on (?:main|master|the trunk)))"
)
BARE_DENIAL = r"(?i)no|fail|fails|failed|not done"  # Only as a first clause: later, it may be what a test did.


def of(row: Row) -> list[str]:
    """List the outermost items of its success field. Prose with no list is one criterion."""
    text = contract.fields(row).get("success", "")
    if not text:
        return []
    lines = _outside_fences(text)
    matches = [re.fullmatch(ITEM, line) for line in lines]
    depth = min((len(match[1]) for match in matches if match), default=0)
    items: list[str] = []
    is_within = False
    for line in filter(str.strip, lines):
        item = re.fullmatch(ITEM, line)
        if item and len(item[1]) <= depth + 1:
            items.append(item[2])
            is_within = True
        elif is_within and len(line) - len(line.lstrip()) > depth:
            items[-1] += f" {line}"
        else:
            is_within = False
    return [" ".join(criterion.split()) for criterion in items or [text] if contract.says_something(criterion)]


def to_answer(row: Row) -> list[str]:
    """List those that an approval at this stage must answer. Only the last review's must."""
    reviews = [stage.name for stage in row.stages if stage.kind == StageKind.REVIEW]
    return of(row) if reviews[-1:] == [row.stage] and not row.exit else []


def form(criteria: Sequence[str]) -> str:
    """Write the lines that a summary needs. One criterion needs none: the summary is its answer."""
    return "\n".join(f"{number}. {BLANK}" for number in range(1, len(criteria) + 1)) if len(criteria) > 1 else ""


def require_answers(row: Row, summary: str) -> None:
    """Refuse an approval that passes over a criterion, or says that one is not met."""
    criteria = to_answer(row)
    answers = _answers(summary, len(criteria))
    if len(criteria) == 1:
        answers = {1: [summary.partition("\n")[0], *answers.get(1, ())]}
    missing = []
    for number, criterion in enumerate(criteria, 1):
        given = [answer for answer in answers.get(number, ()) if contract.says_something(answer)]
        if any(_denies(answer, criterion) for answer in given):
            raise RigError(
                f"You say that criterion {number} is not met ({criterion[:200]}), so the row cannot be approved. "
                "If the user has since withdrawn it, say only that. If not, reject the row: "
                "rig reject --reason spec-mismatch --summary-file - <<'EOF'"
            )
        if not given and len(criteria) > 1:
            missing.append(number)
    if missing:
        named = "\n".join(f"{number}. {criteria[number - 1][:200]}" for number in missing)
        raise RigError(
            f"An approval answers each success criterion by its number, and yours leaves out {listed(missing)}:\n"
            f"{named}\nIf one is not met, reject the row. Else approve again, with these lines in the summary:\n"
            f"{form(criteria)}"
        )


def _outside_fences(text: str) -> list[str]:
    lines = []
    is_fenced = False
    for line in text.expandtabs(4).split("\n"):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if not (is_fenced or is_fence):
            lines.append(line)
        is_fenced ^= is_fence
    return lines


def _answers(summary: str, count: int) -> dict[int, list[str]]:
    """Find what follows each number, with the lines under it. A number may begin several lines."""
    answers: dict[int, list[str]] = {}
    current: list[str] = []
    for line in _lines(summary, count):
        match = re.fullmatch(NUMBERED, line)
        if match:
            current = answers.setdefault(int(match["named"] or match["bare"]), [])
            is_denied = "[ ]" in match["lead"] or re.search("[❌✗✘]", match["lead"])
            current.append(f"not met: {match['rest']}" if is_denied else match["rest"])
        elif current and (line[:1].isspace() or not current[-1].strip()):
            current[-1] += f"\n{line}"
        elif line:
            current = []
    return answers


def _lines(summary: str, count: int) -> list[str]:
    """Split a summary into lines, also where answers share a line, as in `1. Yes, tested. 2. Yes`."""
    lines: list[str] = []
    for line in summary.split("\n"):
        if not re.match(OTHER_BUSINESS, line):
            is_run_on = count > 1 and re.search(r"(?<!\S)\(?1[.):]\s.*[\s(]2[.):]\s", line[:LONGEST_LINE])
            pieces = re.split(r"(?<=[^\d\s][.:;,!])\s+(?=\d{1,3}[.):]\s)|\s+(?=\(\d{1,3}\)\s)", line)
            lines += pieces if is_run_on else [line]
    return [line[:LONGEST_LINE] for line in lines]


def _denies(answer: str, criterion: str) -> bool:
    """Say whether an answer is that the criterion is not met. Its own words, if they are repeated, say nothing."""
    plain = re.sub(r"[*_`]", "", answer).replace(re.sub(r"[*_`]", "", criterion).rstrip("."), " ")
    clauses = [clause.strip() for clause in re.split(rf"{CLAUSE_END}|\n", plain) if clause.strip()]
    if not clauses:
        return False
    is_crossed = any(clause[0] in "❌✗✘" for clause in (clauses[0], clauses[-1]))
    is_bare = re.fullmatch(BARE_DENIAL, clauses[0]) or clauses[-1] in ("FAIL", "FAILED", "NO")
    return bool(is_crossed or is_bare) or any(re.match(DENIAL, clause.lstrip("-⚠️ ")) for clause in clauses)
