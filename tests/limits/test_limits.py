"""Every limit that the manual states has a case, and going past one is cheap, clear and harmless."""

import importlib
import re

import pytest

from tests.limits.bounds import BOUNDS
from tests.limits.refusals import REFUSALS
from tests.limits.scene import Scene
from tests.support.world import ROOT

NUMBER = r"\d[\d,]*\d|\d"
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "MB": 1 << 20, "minutes": 60, "hour": 3600, "days": 86400}
LONGEST_REFUSAL = 1000


def size_of(stated):
    number, _, unit = stated.partition(" ")
    return int(number.replace(",", "")) * UNITS.get(unit, 1)


def lines_of(page):
    rows = re.findall(r"(?m)^\| (.+?) \| (.+) \|$", page)
    return {what: limit for what, limit in rows if what != "What"}


def uncovered(page):
    """The lines, and the numbers in them, that no case names."""
    for what, limit in lines_of(page).items():
        stated = [case.stated for case in (*REFUSALS, *BOUNDS) if what.startswith(case.line) and case.stated in limit]
        missing = set(re.findall(NUMBER, limit)) - set(re.findall(NUMBER, " ".join(stated)))
        if missing or not stated:
            yield what, sorted(missing)


def test_every_number_on_the_page_of_limits_has_a_case():
    page = (ROOT / "docs/reference/limits.md").read_text()
    assert list(uncovered(page)) == []
    changed = page.replace("| 32 stages |", "| 64 stages |") + "| A new thing | 7 |\n"
    assert list(uncovered(changed)) == [("A flow", ["64"]), ("A new thing", ["7"])]


def test_every_case_is_of_a_limit_that_the_manual_states():
    lines = lines_of((ROOT / "docs/reference/limits.md").read_text())
    for case in (*REFUSALS, *BOUNDS):
        texts = [limit for what, limit in lines.items() if what.startswith(case.line)]
        if case.line.endswith(".md"):
            texts = [(ROOT / "docs" / case.line).read_text()]
        assert any(case.stated in text for text in texts), case


def test_every_bound_is_the_codes_own_and_the_test_that_it_names_exists():
    for bound in BOUNDS:
        if bound.constant:
            module, _, name = bound.constant.rpartition(".")
            assert getattr(importlib.import_module(f"supervisor.{module}"), name) == size_of(bound.stated), bound
        if bound.test:
            path, _, start = bound.test.partition("::")
            assert f"def {start}" in (ROOT / "tests" / path).read_text(), bound


def sizes():
    for number, case in enumerate(REFUSALS):
        name = re.sub(r"\W+", "-", f"{case.line} {case.stated} {number}")
        yield pytest.param(case, size_of(case.stated) + case.step, id=f"{name}-just", marks=pytest.mark.slow)
        if case.far:
            marks = [pytest.mark.slow] if number else []
            yield pytest.param(case, case.far, id=f"{name}-far", marks=marks)


@pytest.fixture
def engine():
    return "sqlite"  # Its whole content is compared.


@pytest.mark.parametrize(("case", "size"), list(sizes()))
def test_past_a_limit_rig_refuses_within_the_caps_and_stores_nothing(desk, case, size):
    scene = Scene(desk())
    job = case.job(scene, size)
    before = scene.stored()
    done = scene.run(job)
    said = done.stderr.replace(str(scene.desk.world.root), "")
    assert done.returncode in (1, 2), said[:LONGEST_REFUSAL]
    assert len(said) < LONGEST_REFUSAL, said[:LONGEST_REFUSAL]
    assert re.search(rf"(?<![\d,])({case.said})(?!\d)", said), said
    assert scene.stored() == before
