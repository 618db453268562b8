import json

from supervisor.runtimes.pi import Pi

MODEL = ("local/claude-other", "claude-other")
RULES = ("AGENTS.md", ".pi/agent/AGENTS.md")


def log_in(world, model, trusted=True):
    world.env |= Pi.use_scripted_model(world.home, model.url)
    path = world.home / ".pi/agent/models.json"
    providers = json.loads(path.read_text())
    models = providers["providers"]["local"]["models"]
    models.append(models[0] | {"id": MODEL[1]})
    path.write_text(json.dumps(providers))
    settings(world, retry={"maxRetries": 1, "baseDelayMs": 200})


def settings(world, **more):
    path = world.home / ".pi/agent/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | more))


def read(path):
    return "read", {"path": str(path)}


def write(path, text):
    return "write", {"path": str(path), "content": text}


def mcp(server, tool):
    return f"mcp__{server}__{tool}", {}


def forget(world):
    """Delete its conversations."""
    for log in world.state.glob("rigs/*/seats/*/own/sessions/*.jsonl"):
        log.unlink()
