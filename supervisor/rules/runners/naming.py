"""Names that are the same in every run of one tree."""

import re
from collections.abc import Iterable, Sequence

from supervisor.model.reports import Outcome, Result
from supervisor.model.text import clean

LONGEST_NAME = 1000
LONGEST_DETAIL = 1500

Rule = tuple[str, str]  # A pattern and its replacement. Plain data, since the hooks must name a test as we do.


def rules(clones: Iterable[str], temporary: Iterable[str]) -> list[Rule]:
    """Make the rules for one run, from each spelling of the clone's path and of the temporary folder's."""
    return [
        *((re.escape(path) + r"(?:/|\b)", "") for path in _longest_first(clones)),
        *((re.escape(path) + r"\b(?:/[\w.-]+)?", "<tmp>") for path in _longest_first(temporary)),
        (r"(?<=<tmp>/pytest-)\d+", "0"),
        (r"(?<= at )0x[0-9a-f]+|0x[0-9a-f]{9,12}(?![0-9a-f])", "0x"),
        (r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " "),
        (rf"^(.{{{LONGEST_NAME}}}).+?(\]?)$", r"\1...\2"),
    ]


def _longest_first(paths: Iterable[str]) -> list[str]:
    return sorted({path.rstrip("/") for path in paths} - {""}, key=len, reverse=True)


def steady(name: str, rules: Sequence[Rule]) -> str:
    """Apply the rules to a test's name."""
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name


def tidy(results: Iterable[Result], rules: Sequence[Rule]) -> list[Result]:
    """Make results fit to compare and to show. A file that several runs could not load is listed once."""
    tidied = []
    broken = set()
    for result in results:
        name = steady(result.name, rules)
        if result.outcome == Outcome.BROKEN:
            if name in broken:
                continue
            broken.add(name)
        has_detail = result.outcome not in (Outcome.PASSED, Outcome.SKIPPED)
        detail = _shortened(clean(result.detail).strip()) if has_detail else ""
        tidied.append(Result(name, result.outcome, _inside(steady(result.file, rules)), detail))
    return tidied


def _inside(file: str) -> str:
    is_outside = file.startswith(("/", "<tmp>")) or ".." in file.split("/")
    return "" if is_outside else file


def _shortened(detail: str) -> str:
    """Keep both ends: Python gives the cause last, and most others first."""
    if len(detail) <= LONGEST_DETAIL:
        return detail
    gap = "\n...\n"
    start = LONGEST_DETAIL // 3
    return detail[:start] + gap + detail[start + len(gap) - LONGEST_DETAIL :]
