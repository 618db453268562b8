"""Whether a row may land. `rig gate` and the merge itself both ask `evaluate`.

A proof counts only for the commit that it names, so a new head voids them all. Nobody can declare a gate not
applicable: that follows from the diff, the row's flow and the rig's rules. Each gate's rule is in `rules/gates/`.
"""

from collections.abc import Callable, Sequence
from functools import partial

from supervisor.model.gates import GateName
from supervisor.model.proofs import Proof, ProofKind
from supervisor.rules.gates.commits import judge_history, judge_scope
from supervisor.rules.gates.evidence import Evidence, Gate, GateVerdict
from supervisor.rules.gates.merging import judge_check, judge_conflict, judge_github, judge_verify
from supervisor.rules.gates.reviews import (
    judge_approval,
    judge_decider,
    judge_holds,
    judge_other_proofs,
    judge_reviews,
    judge_visual,
)
from supervisor.rules.gates.testing import (
    judge_hidden_check,
    judge_locked_tests,
    judge_new_tests,
    judge_trunk_tests,
)

# Landing itself supplies the proofs for these.
FROM_MERGING = (GateName.CONFLICT, GateName.CHECK, GateName.VERIFY, GateName.GITHUB)
FINAL = (*FROM_MERGING, GateName.HOLD)  # These cannot be overridden. A hold is released instead.


GATES: dict[GateName, Callable[[Evidence], tuple[GateVerdict, str]]] = {
    GateName.REVIEW: partial(judge_reviews, GateName.REVIEW),
    GateName.QA: partial(judge_reviews, GateName.QA),
    GateName.HISTORY: judge_history,
    GateName.SCOPE: judge_scope,
    GateName.TESTS: judge_locked_tests,
    GateName.TRUNK_TESTS: judge_trunk_tests,
    GateName.NEW_TESTS: judge_new_tests,
    GateName.HIDDEN_CHECK: judge_hidden_check,
    GateName.PROOFS: judge_other_proofs,
    GateName.VISUAL: judge_visual,
    GateName.DECIDER: judge_decider,
    GateName.APPROVAL: judge_approval,
    GateName.HOLD: judge_holds,
    GateName.CONFLICT: judge_conflict,
    GateName.CHECK: judge_check,
    GateName.VERIFY: judge_verify,
    GateName.GITHUB: judge_github,
}


def overridden(proofs: Sequence[Proof], name: GateName, commit: str | None) -> Proof | None:
    """Return the proof by which a gate was overridden on a commit, if it was and can be."""
    granted = (
        proof for proof in proofs if (proof.kind, proof.code, proof.commit) == (ProofKind.OVERRIDE, name, commit)
    )
    return None if name in FINAL else next(granted, None)


def judge(name: GateName, evidence: Evidence) -> Gate:
    """Judge one gate, allowing for an override."""
    if evidence.row.head is None:
        return Gate(name, GateVerdict.MISSING, "nothing has been submitted")
    gate = Gate(name, *GATES[name](evidence))
    override = None if gate.open else overridden(evidence.in_force, name, evidence.row.head)
    if override:
        return Gate(name, GateVerdict.PASS, f"overridden by {override.by}: {override.summary}")
    return gate


def evaluate(evidence: Evidence) -> list[Gate]:
    """Judge every gate, in the flow's order.

    A row keeps its own copy of its flow, which may predate a gate.
    """
    return [judge(name, evidence) for name in dict.fromkeys([*evidence.row.stages[-1].gates, *GATES])]
