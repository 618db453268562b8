"""Reading OpenRig's team files."""
