import json

from supervisor.runtimes import gemini_home
from supervisor.runtimes.gemini import Gemini

MODEL = ("gemini-other", "gemini-other")
OWN_FENCE = "not in workspace"  # Its file tools refuse .env and paths outside before the guard is asked.
RULES = ("GEMINI.md", ".gemini/GEMINI.md")


def log_in(world, model):
    world.env |= Gemini.use_scripted_model(world.home, model.url)
    settings(world)


def settings(world, **more):
    path = world.home / ".gemini/settings.json"
    path.write_text(f"// It allows comments.\n{json.dumps(gemini_home.merged(gemini_home.read(path), more))}")


def rule(world, program, decision):
    folder = world.home / ".gemini/policies"
    folder.mkdir(exist_ok=True)
    fields = {"toolName": "run_shell_command", "commandPrefix": program, "decision": decision, "priority": 5}
    text = "[[rule]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items())
    (folder / f"{program}.toml").write_text(text)


def forbid(world, program):
    rule(world, program, "deny")


def question(text, labels):
    options = [{"label": label, "description": ""} for label in labels]
    return "ask_user", {"questions": [{"question": text, "header": "Choice", "type": "choice", "options": options}]}


def read(path):
    return "read_file", {"file_path": str(path)}


def write(path, text):
    return "write_file", {"file_path": str(path), "content": text}


def mcp(server, tool):
    return f"mcp_{server}_{tool}", {}


def delegate(prompt):
    return "invoke_agent", {"agent_name": "generalist", "prompt": prompt}


def forget(world):
    """Delete its conversations."""
    for log in world.state.glob("rigs/*/seats/*/own/.gemini/tmp/*/chats/*.jsonl"):
        log.unlink()
