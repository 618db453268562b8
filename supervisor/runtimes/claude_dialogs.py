"""What Claude Code can open by itself or at its model's call, and how each is kept from stopping a seat."""

from supervisor.rules.dialog_menus import Dialog

DENIED_TOOLS = (
    "EnterPlanMode",  # Only a person can end it.
    "ExitPlanMode",
    "EnterWorktree",  # It would leave the seat's own.
    "ExitWorktree",
    "CronCreate",  # It starts turns that nothing counts or limits.
    "ScheduleWakeup",  # It starts such turns later.
    "RemoteTrigger",  # It starts such turns elsewhere.
)
SETTINGS = {
    "disableAllHooks": False,  # Overrides the user's and the project's setting, since the guard is a hook.
    "autoContinueAtUsageLimit": False,  # By then the row may be another seat's, or the budget used up.
    "crossSessionInbound": "refuse",  # Another session's message would pass for the user's typing.
    "feedbackSurveyRate": 0,
    "promptSuggestionEnabled": False,  # It calls the model for a reader who is not there.
    "awaySummaryEnabled": False,  # It also calls the model for nobody.
    "remoteControlAtStartup": False,
}
VARIABLES = {
    "DISABLE_COST_WARNINGS": "1",
    "CLAUDE_CODE_RESUME_THRESHOLD_MINUTES": "999999999",  # Past it, resuming opens a menu.
    "CLAUDE_CODE_AUTO_CONNECT_IDE": "false",
    "CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL": "1",
}
OFFERS = (
    r"(LSP p|P)lugin recommendation",
    r"Try the new fullscreen renderer\?",
    r"(Turn on remote control|Keep remote control on)\?",
    r"Use auto mode instead\?",
    r"Auto mode can learn your environment",
    r"Switch to bypass permissions\?",
    r"Welcome to Claude Code for ",
    r"Updates to Consumer Terms and Policies",  # Esc puts it off. Only the user can agree.
)


def _titled(title: str) -> str:
    """Return a pattern for a dialog's title, under a line that spans the screen."""
    return rf"^[─▔]{{20}}.*\n+ +(?:{title})"


DIALOGS = (
    Dialog("usage limit", r"^ +(❯ )?\d\. Stop and wait for limit to reset", "Stop and wait for limit to reset"),
    Dialog("spend limit", r"^ +(❯ )?(\d\. )?Wait for limit to reset", "Wait for limit to reset"),
    Dialog("cost notice", _titled(r"You've spent .*\$\d"), "Got it"),
    Dialog("resume", r"^ +(❯ )?(\d\. )?Resume full session as-is", "Resume full session as-is"),
    Dialog("project's MCP servers", _titled(r"(\d+ n|N)ew MCP servers? found in this project")),
    Dialog("imports from outside", _titled(r"Allow external CLAUDE\.md file imports\?")),
    Dialog("bad settings", _titled("Settings (Error|Warning)"), "Continue"),
    Dialog("offer", _titled("|".join(OFFERS))),
)
