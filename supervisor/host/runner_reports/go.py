"""Has a plain `go test` name its tests."""

import shutil
import subprocess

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
        done = subprocess.run(
            [go, "env", "GOFLAGS"], cwd="/", env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired):
        return
    if done.returncode == 0:
        env["GOFLAGS"] = f"{done.stdout.decode(errors='surrogateescape').strip()} -test.v".lstrip()
