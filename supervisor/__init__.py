"""rig: a supervisor for teams of coding-agent CLIs. These modules are internal; the commands are the interface."""
