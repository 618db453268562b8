import pytest

from supervisor.model.examinations import Examination
from supervisor.model.proofs import Proof, ProofKind
from supervisor.rules import gate, submitted
from supervisor.rules.gates.evidence import Evidence
from tests.support.records import RULES, row, seat

SEATS = [seat("ann"), seat("kin", "reviewer"), seat("far", "reviewer", "south")]
ROW = row(stage="land", head="h", merged="m", checked="m", authors=("ann",), author_family="north", scope=("src/",))
REVIEW = Proof(1, "review", True, "h", "far", "south", "", 0)
MERGE = Proof(1, "merge", True, "h", "rig", None, "", 0)
CHECK = Proof(1, "check", True, "m", "rig", None, "", 0, code=RULES.check)
EVIDENCE = Evidence(ROW, RULES, SEATS, [], ["src/a.py"])
FOUND = Examination(submitted.basis(ROW, RULES), "t", "m")


def shut(proofs=(REVIEW, MERGE, CHECK), found=FOUND, **changes):
    examined = Proof(1, ProofKind.EXAMINATION, True, "h", "rig", None, "", 0, examination=found)
    evidence = EVIDENCE._replace(proofs=[examined, *proofs], **changes)
    return {one.name: one.verdict for one in gate.evaluate(evidence) if not one.open}


def test_a_reviewed_merged_and_checked_row_passes():
    assert shut() == {}


@pytest.mark.parametrize(
    ("review", "verdict"),
    [
        ([], "missing"),
        ([REVIEW._replace(commit="older")], "missing"),
        ([REVIEW._replace(by="ann")], "missing"),
        ([REVIEW._replace(by="kin", family="north")], "missing"),
        ([REVIEW, REVIEW._replace(passed=False)], "fail"),
    ],
)
def test_a_review_counts_only_from_an_independent_seat_on_this_commit(review, verdict):
    assert shut(proofs=[*review, MERGE, CHECK]) == {"review": verdict}


@pytest.mark.parametrize("excuse", [{"seats": SEATS[:2]}, {"rules": RULES._replace(independence="seat")}])
def test_the_authors_family_may_review_when_there_is_no_other_or_the_rig_allows_it(excuse):
    assert shut(proofs=[REVIEW._replace(by="kin", family="north"), MERGE, CHECK], **excuse) == {}


@pytest.mark.parametrize("check", [CHECK._replace(commit="h"), CHECK._replace(code="an older command")])
def test_only_todays_check_on_the_merged_result_counts(check):
    assert shut(proofs=[REVIEW, MERGE, check]) == {"check": "missing"}


def test_a_file_outside_the_scope_or_a_conflict_fails():
    assert shut(changed=["src/a.py", "other"]) == {"scope": "fail"}
    assert shut(proofs=[REVIEW, MERGE._replace(passed=False), CHECK]) == {"conflict": "fail"}


@pytest.mark.parametrize("change", [{"basis": "other settings"}, {"failing": ("test_a",)}, {"less": ("One is gone",)}])
def test_what_the_trunks_tests_found_needs_an_answer(change):
    assert shut(found=FOUND._replace(**change)) == {"trunk-tests": "missing"}
