"""One reader for every Markdown plan: those of rig, Spec Kit, Kiro and OpenSpec, and any checklist."""
