import json

from supervisor.runtimes.opencode import DATABASE, Opencode

MODEL = ("anthropic/claude-opus-4-5", "claude-opus-4-5")
RULES = ("AGENTS.md", ".config/opencode/AGENTS.md")


def log_in(world, model):
    world.env |= Opencode.use_scripted_model(world.home, model.url)


def settings(world, **more):
    path = world.home / ".config/opencode/opencode.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | more))
    return path


def forbid(world, program):
    settings(world, permissions=[{"action": "shell", "resource": f"{program} *", "effect": "deny"}])


def question(text, labels):
    options = [{"label": label, "description": ""} for label in labels]
    return "question", {"questions": [{"question": text, "header": "Choice", "options": options}]}


def read(path):
    return "read", {"path": str(path)}


def write(path, text):
    return "write", {"path": str(path), "content": text}


def mcp(server, tool):
    return f"{server}_{tool}", {}


def delegate(prompt):
    return "subagent", {"description": "Help", "prompt": prompt, "agent": "general"}


def forget(world):
    for path in world.state.glob(f"rigs/*/seats/*/own/{DATABASE}*"):
        path.unlink()
