import json

from supervisor.runtimes.claude import Claude

MODEL = ("claude-sonnet-4-5", "claude-sonnet-4-5")
RULES = ("CLAUDE.md", ".claude/CLAUDE.md")


def log_in(world, model, trusted=True):
    world.env |= Claude.use_scripted_model(world.home, model.url)
    projects = {str(world.repo): {"hasTrustDialogAccepted": True}} if trusted else {}
    (world.home / ".claude.json").write_text(json.dumps({"hasCompletedOnboarding": True, "projects": projects}))


def read(path):
    return "Read", {"file_path": str(path)}


def write(path, text):
    return "Write", {"file_path": str(path), "content": text}


def mcp(server, tool):
    return f"mcp__{server}__{tool}", {}


def delegate(prompt):
    return "Agent", {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"}


def forget(world):
    """Delete its conversations."""
    for log in world.home.glob(".claude/projects/*/*.jsonl"):
        log.unlink()
