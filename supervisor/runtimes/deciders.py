"""Putting one typed question to a model: TypeSafe's Jev, or one call of an agent CLI that can change nothing."""

import importlib.util
import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from typing import Any, NamedTuple

from supervisor import runtimes
from supervisor.host import programs
from supervisor.model.errors import RigError
from supervisor.model.settings import Decider
from supervisor.model.text import tail
from supervisor.rules.confidence import NO, YES, Judgement
from supervisor.runtimes.parsing import number

JEV = "jev"
SECONDS = 180


class Question(NamedTuple):
    """A question for a decider, with the answers that it may choose from."""

    instructions: str
    state: dict[str, Any]
    options: dict[str, str]  # Each with what it means.
    prompt: str  # The question and its options as plain text, for a CLI.


def problem(decider: Decider, env: Mapping[str, str]) -> str | None:
    """Say why the decider cannot be reached, as far as can be told without asking it."""
    if decider.runtime != JEV:
        program = _command(decider)[0]
        return None if shutil.which(program, path=env.get("PATH")) else f"{program} is not on the PATH"
    if not importlib.util.find_spec("typesafe_sdk"):
        return "typesafe-sdk is not installed. Install rig with the extra `decider`"
    return None if env.get("TYPESAFE_API_KEY") else "TYPESAFE_API_KEY is not set. Set it, then run rig up"


def ask(decider: Decider, question: Question, env: Mapping[str, str]) -> Judgement:
    """Put a question to the decider and return its answer."""
    trouble = problem(decider, env)
    if trouble:
        raise RigError(f"the decider cannot be reached: {trouble}")
    ask_decider = _ask_jev if decider.runtime == JEV else _ask_cli
    judgement = ask_decider(decider, question, env)
    if judgement.choice not in question.options or not 0 <= judgement.confidence <= 1:
        raise RigError(
            f"the decider gave an answer that was not offered: {judgement.choice[:80]!r}, {judgement.confidence}"
        )
    return judgement


def _ask_jev(decider: Decider, question: Question, env: Mapping[str, str]) -> Judgement:
    from typesafe_sdk import Choice, Noul, TypeSafeClient, TypeSafeError  # Late, since it is an optional extra.

    binary = set(question.options) == {YES, NO}
    url = decider.url or env.get("TYPESAFE_BASE_URL") or None
    typed = (
        Noul(instructions=question.instructions)
        if binary
        else Choice(instructions=question.instructions, criteria=question.options)
    )
    try:
        with TypeSafeClient(api_key=env["TYPESAFE_API_KEY"], base_url=url, model=decider.model) as client:
            response = client.system_one(state=question.state, questions={"answer": typed})
        by = f"{JEV} ({response.model})"
        if not binary:
            return Judgement(response.choices["answer"].choice, response.choices["answer"].confidence, by)
        yes = response.nouls["answer"].noul
    except (TypeSafeError, KeyError) as error:
        raise RigError(f"the decider cannot be reached: {error}") from error
    return Judgement(YES, yes, by) if yes >= 0.5 else Judgement(NO, 1 - yes, by)


def _command(decider: Decider) -> list[str]:
    built_in = runtimes.BUILT_IN.get(decider.runtime or "")
    return built_in.one_shot_command(decider.model) if built_in else list(decider.command)


def _ask_cli(decider: Decider, question: Question, env: Mapping[str, str]) -> Judgement:
    """Ask an agent CLI. It runs in an empty folder, so that no repository's instructions or hooks take part."""
    try:
        with tempfile.TemporaryDirectory(prefix="rig-decider-") as folder:
            prompt = question.prompt.encode(errors="replace")
            result = programs.run(_command(decider), seconds=SECONDS, env=env, cwd=folder, stdin=prompt)
    except OSError as error:
        raise RigError(f"the decider cannot be reached: {error}") from error
    json_objects = [] if result.status else re.findall(r"\{[^{}]*\}", result.output)
    for text in reversed(json_objects):
        try:
            answer = json.loads(text)
        except ValueError:
            continue
        confidence = number(answer, "confidence")
        if confidence is not None:
            return Judgement(
                str(answer.get("choice")), confidence, " ".join(filter(None, (decider.runtime, decider.model)))
            )
    raise RigError(f"the decider gave no answer: {tail(result.errors + result.output, 3)}")
