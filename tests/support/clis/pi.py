import json

MODEL = ("local/claude-other", "claude-other")
RULES = ("AGENTS.md", ".pi/agent/AGENTS.md")


def log_in(world, model, trusted=True):
    folder = world.home / ".pi/agent"
    folder.mkdir(parents=True)
    cost = {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
    models = [
        {"id": name, "reasoning": True, "contextWindow": 200_000, "cost": cost} for name in ("claude-test", MODEL[1])
    ]
    provider = {"baseUrl": model.url, "api": "anthropic-messages", "apiKey": "MODEL_KEY", "models": models}
    retry = {"maxRetries": 1, "baseDelayMs": 200, "provider": {"maxRetries": 0}}
    settings = {"defaultProvider": "local", "defaultModel": "claude-test", "retry": retry}
    for name, content in {"models": {"providers": {"local": provider}}, "settings": settings, "auth": {}}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    world.env["MODEL_KEY"] = "dummy"


def read(path):
    return "read", {"path": str(path)}


def write(path, text):
    return "write", {"path": str(path), "content": text}


def forget(world):
    """Delete its conversations."""
    for log in world.state.glob("rigs/*/seats/*/own/sessions/*.jsonl"):
        log.unlink()
