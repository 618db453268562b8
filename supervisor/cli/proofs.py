"""`rig proof`."""

import os
import sys

import click

from supervisor.cli import options, output
from supervisor.cli.queue import numbered
from supervisor.cli.transport import call
from supervisor.ops import proofs
from supervisor.views.proofs import ProofView


def _recorded(proof: ProofView) -> str:
    heading = (
        f"Proof {proof['id']}: {proof['kind']} {proof['verdict']}, for {proof['commit'][:12]} of row {proof['row']}."
    )
    return "\n".join([heading, proof["summary"], *proof["files"]])


@click.group()
def proof() -> None:
    """Record and list verdicts on a row's commit.

    Example: rig proof list 7
    """


@proof.command()
@numbered
@click.option("--kind", required=True, metavar="K", help="One word, like benchmark or security.")
@click.option("--verdict", required=True, type=click.Choice(["pass", "fail"], case_sensitive=False))
@options.text("summary", "What was done, and what it showed.", required=True)
@click.option("--file", "files", metavar="F", multiple=True, help="A file to copy in. Repeatable.")
@options.rig
@options.as_json
def add(
    number: int, kind: str, verdict: str, summary: str, files: tuple[str, ...], rig: str | None, as_json: bool
) -> None:
    """Record a pass or a fail for a row's commit.

    It cannot be edited later. A fail stops that commit from being merged.

    \b
    Example: rig proof add 7 --kind benchmark --verdict pass --summary "12 ms"
    """
    recorded = call(proofs.add, number, kind, verdict == "pass", summary, list(map(os.path.abspath, files)))
    output.report(recorded, as_json, _recorded(recorded))


def _columns(proof: ProofView) -> output.Cells:
    commit = proof["commit"][:8]
    return {
        "id": proof["id"],
        "row": proof["row"],
        "kind": proof["kind"],
        "verdict": proof["verdict"],
        "commit": commit if proof["current"] else f"{commit} (void)",
        "by": proof["by"],
        "files": len(proof["files"]) or None,
        "summary": proof["summary"],
    }


@proof.command("list")
@click.argument("number", type=options.ROW, required=False, metavar="[ROW]")
@options.rig
@options.as_json
def list_proofs(number: int | None, rig: str | None, as_json: bool) -> None:
    """List a row's proofs.

    A proof is void if the row has a newer commit, or has been reworded since.

    Example: rig proof list 7
    """
    output.table(call(proofs.list_proofs, number, rig), _columns, as_json, "No proofs.")


@proof.command()
@numbered
@click.argument("target", metavar="PAGE|URL")
@options.rig
@options.as_json
def visual(number: int, target: str, rig: str | None, as_json: bool) -> None:
    """Render a page at three widths, and record whether its layout is sound.

    PAGE is a path from the repository's root. Exits 1 on a failure.

    Example: rig proof visual 7 site/index.html
    """
    recorded = call(proofs.visual, number, target)
    output.report(recorded, as_json, _recorded(recorded))
    sys.exit(recorded["verdict"] == "fail")
