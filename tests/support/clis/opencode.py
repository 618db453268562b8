from supervisor.runtimes.opencode import DATABASE, Opencode

MODEL = ("anthropic/claude-opus-4-5", "claude-opus-4-5")
RULES = ("AGENTS.md", ".config/opencode/AGENTS.md")


def log_in(world, model):
    world.env |= Opencode.rehearse(world.home, model.url)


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
