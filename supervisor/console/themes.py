"""The colours. The first is the default."""

from textual.theme import Theme

COLOURS = {
    "harbour": "#0f1720 #1a2633 #d9e2ec #58b7f0 #b69cf5 #6fd3a0 #f2c05c #f4777f",
    "paper": "#faf7f0 #ebe5d6 #26282c #1660a8 #7a3fa8 #1d7240 #925a00 #b5222d",
    "ember": "#1a1412 #2b211d #eee0d0 #f2994a #d9a7c7 #a9c77b #f3d26b #ff6f61",
    "contrast": "#000000 #262626 #ffffff #5fd7ff #ff9fff #5fff87 #ffff5f #ff7b7b",
}


def _theme(name: str) -> Theme:
    background, panel, foreground, primary, accent, success, warning, error = COLOURS[name].split()
    return Theme(
        name,
        primary,
        secondary=accent,
        warning=warning,
        error=error,
        success=success,
        accent=accent,
        foreground=foreground,
        background=background,
        surface=background,
        panel=panel,
        dark=name != "paper",
    )


THEMES = {name: _theme(name) for name in COLOURS}
