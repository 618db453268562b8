"""The text of a repository's first team file."""

import json
import re
from collections.abc import Mapping

from supervisor.spec import prompts, shipped, team


def _quoted(value: str) -> str:
    """Quote a value for YAML, unless it reads the same without quotes."""
    is_plain = re.fullmatch(r"[\w./][\w./=-]*( [\w./=&-]+)*", value) and value.lower() != "null"
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def render(values: Mapping[str, object]) -> str:
    risky = team.load(shipped.teams()["pair"]).land.risky
    return prompts.fill({}, "team-file", {"extends": None, "quoted": _quoted, "risky": risky, **values}) + "\n"
