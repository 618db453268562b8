"""`rig demo`: a scratch project, its report, and sample data for the console."""
