from supervisor.runtimes.codex import Codex

MODEL = ("gpt-other", "gpt-other")
RULES = ("AGENTS.md", ".codex/AGENTS.md")


def log_in(world, model):
    world.env |= Codex.use_scripted_model(world.home, model.url)


def read(path):
    return "view_image", {"path": str(path)}


def write(path, text):
    return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text.strip()}\n*** End Patch"


def mcp(server, tool):
    return f"mcp__{server}__{tool}", {}


def delegate(prompt):
    return "collaboration.spawn_agent", {"task_name": "help", "message": prompt}


def forget(world):
    for path in [*world.home.glob(".codex/sessions/**/*.jsonl"), *world.home.glob(".codex/*.sqlite*")]:
        path.unlink()
