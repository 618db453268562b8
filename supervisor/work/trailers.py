"""The trailers of a landing commit, which say which row it is and who let it land."""

import hashlib
from collections.abc import Callable, Sequence

from supervisor.model.examinations import Examination
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.rules.gates.evidence import latest_of

MOST_TESTS = 50
LONGEST = 1000


def identity(row: Row) -> str:
    """Return an id that tells the row from one of the same number in another store. A backup gives the same id."""
    return hashlib.sha256(f"{row.id} {row.created_at:.6f}".encode()).hexdigest()[:16]


def identity_line(row: Row) -> str:
    return f"Rig-Id: {identity(row)}"


def lines(row: Row, passes: Sequence[Proof], publishable: Callable[[str], str]) -> list[str]:
    """List a row's trailers. `passes` are the passing proofs on its head that still count."""
    stages = row.stage_names(StageKind.REVIEW)
    trailers = [("Row", str(row.id)), *(("Author", name) for name in row.authors)]
    trailers += [("Reviewer", proof.by) for proof in passes if proof.kind in stages]
    trailers += [("Approver", proof.by) for proof in passes if proof.kind == ProofKind.APPROVAL]
    trailers += [("Override", proof.code or "") for proof in passes if proof.kind == ProofKind.OVERRIDE]
    examined = latest_of(passes, ProofKind.EXAMINATION, row.head)
    if examined:
        # A test's name can be anything.
        trailers += [(key, publishable(text)) for key, text in _about_tests(examined.examination)]
        trailers += [("Approver", proof.by) for proof in passes if proof.kind == ProofKind.TRUNK_TESTS]
    written = [f"Rig-{key}: {' '.join(text.split())}"[:LONGEST] for key, text in trailers]
    return [*dict.fromkeys(written), identity_line(row)]


def _about_tests(examination: Examination) -> list[tuple[str, str]]:
    trailers = [("Changed-Test", name) for name in examination.failing[:MOST_TESTS]]
    if examination.failing[MOST_TESTS:]:
        trailers.append(("Changed-Test", f"and {len(examination.failing) - MOST_TESTS} more"))
    return trailers + [("Tests-Less", sentence) for sentence in examination.less[:MOST_TESTS]]
