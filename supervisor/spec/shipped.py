"""The team files, flows and prompts that come with rig."""

from pathlib import Path

# A wheel carries the two folders inside this package; in a checkout they are at the top.
ROOT = Path(__file__).with_name("data")
if not ROOT.is_dir():
    ROOT = Path(__file__).parents[2]
RIGS = ROOT / "rigs"
TEMPLATES = ROOT / "templates"


def teams() -> dict[str, Path]:
    return {path.stem: path for path in sorted(RIGS.glob("*.yaml"))}


def flows() -> dict[str, Path]:
    return {path.stem: path for path in sorted((RIGS / "flows").glob("*.yaml"))}
