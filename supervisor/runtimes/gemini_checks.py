"""What in Gemini CLI's settings would keep a seat from working, or from being guarded."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from supervisor.runtimes import gemini_home

GOOGLE_LOGIN = "oauth-personal"
LOG_IN = "Set GEMINI_API_KEY, or run `gemini`, then /auth, and choose an API key or Vertex AI"


def _system_file(env: Mapping[str, str]) -> Path:
    folder = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
    return Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{folder}/settings.json")


def _settings(env: Mapping[str, str], repo: Path | None) -> dict[str, Any]:
    settings = gemini_home.users_settings(env)
    for path in _outranking(env, repo):
        settings = gemini_home.merged(settings, gemini_home.read(path))
    return settings


def _outranking(env: Mapping[str, str], repo: Path | None) -> list[Path]:
    """List the files that count for more than a seat's own settings, the highest last."""
    return [repo / ".gemini/settings.json", _system_file(env)] if repo else [_system_file(env)]


def login(env: Mapping[str, str]) -> str:
    """Return the login method that the settings choose, such as `gemini-api-key`."""
    return str(_settings(env, None).get("security", {}).get("auth", {}).get("selectedType") or "")


def problems(env: Mapping[str, str], repo: Path | None, *, asks: bool) -> Iterator[str]:
    """Yield what would keep a seat from starting, each with its fix."""
    settings = _settings(env, repo)
    problem = _login_problem(env)
    if problem:
        yield problem
    sandbox = env.get("GEMINI_SANDBOX") or settings.get("tools", {}).get("sandbox")
    sandbox_setting = sandbox.get("enabled") if isinstance(sandbox, dict) else sandbox
    if sandbox_setting not in (None, False, "0", "false"):
        yield "gemini's own sandbox cannot reach rig. Set GEMINI_SANDBOX=false, and use `sandbox: true`"
    if settings.get("security", {}).get("disableYoloMode") and not asks:
        yield "gemini's security.disableYoloMode has it ask before each tool. Remove that, or set `permissions: ask`"
    if repo and not _trusted(env, repo):
        yield f"gemini does not trust {repo}. Run `gemini` there once and trust the folder"
    problem = hooks_problem(env, repo)
    if problem:
        yield problem


def _login_problem(env: Mapping[str, str]) -> str | None:
    method = login(env)
    folder = gemini_home.users_home(env) / ".gemini"
    is_stored = (folder / "oauth_creds.json").exists() or env.get("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE")
    if not method or (method == GOOGLE_LOGIN and not is_stored):
        return f"gemini is not logged in. {LOG_IN}"
    # A company's licence uses the same kind of login, and differs only in naming a project.
    if method == GOOGLE_LOGIN and not _names_project(env):
        return (
            "Google no longer serves personal accounts in Gemini CLI, even with AI Pro or Ultra. Run `gemini`, then "
            "/auth, and choose an API key or Vertex AI. With a Code Assist licence, set GOOGLE_CLOUD_PROJECT"
        )
    return None


def _names_project(env: Mapping[str, str]) -> bool:
    home = gemini_home.users_home(env)
    lines = [f"{name}={value}" for name, value in env.items()]
    for path in (home / ".gemini/.env", home / ".env"):
        with suppress(OSError):
            lines += path.read_text("utf-8-sig", "replace").splitlines()
    return any(re.match(r"\s*(export\s+)?GOOGLE_CLOUD_PROJECT(_ID)?\s*=\s*\S", line) for line in lines)


def hooks_problem(env: Mapping[str, str], repo: Path | None) -> str | None:
    """Say which settings file switches rig's hooks off, if any does."""
    for path in _outranking(env, repo):
        hooks = gemini_home.read(path).get("hooksConfig", {})
        if hooks.get("enabled") is False or gemini_home.HOOK_NAME in hooks.get("disabled", ()):
            return f"{path} switches gemini's hooks off, so rig could not guard it. Take that out of its hooksConfig"
    return None


def _trusted(env: Mapping[str, str], repo: Path) -> bool:
    """Say whether Gemini CLI may load the repository's settings.

    A repository's own settings can run code, so for those the user must have said yes.
    """
    if gemini_home.users_settings(env).get("security", {}).get("folderTrust", {}).get("enabled") is False:
        return True
    path = env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or gemini_home.users_home(env) / ".gemini/trustedFolders.json"
    rules = gemini_home.read(Path(path))
    for folder in sorted(rules, key=len, reverse=True):
        if repo.is_relative_to(Path(folder).parent if rules[folder] == "TRUST_PARENT" else folder):
            return bool(rules[folder] != "DO_NOT_TRUST")
    return not any((repo / ".gemini" / name).exists() for name in ("settings.json", ".env"))
