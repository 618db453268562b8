"""Has a plain `go test` name its tests."""

import shutil

from supervisor.host import programs
from supervisor.host.runner_reports.survey import Survey

PATIENCE = 30
QUIET_TEST = r"(?im)\bgo[)}]? +test\b(?!.{0,300} -(?:v|json)\b)"


def ask_for_names(survey: Survey, env: dict[str, str]) -> None:
    """Add to GOFLAGS the spelling of `-v` that only `go test` knows, and that Go's other commands pass over."""
    is_verbose = "go test -v" in survey.command  # As the detected check is, whose repeat is meant to be quiet.
    if is_verbose or not survey.having("go.mod") or not survey.mentions(QUIET_TEST):
        return
    if survey.mentions(r"\bGOFLAGS\b"):  # A Makefile may give it a default, or hand it to `go build`.
        return
    go = shutil.which("go", path=env.get("PATH", ""))
    if not go:
        return
    try:
        # The variable hides what `go env -w` has stored, so that is carried over.
        result = programs.run([go, "env", "GOFLAGS"], seconds=PATIENCE, cwd="/", env=env)
    except OSError:
        return
    if not result.status:
        env["GOFLAGS"] = f"{result.stdout.decode(errors='surrogateescape').strip()} -test.v".lstrip()
