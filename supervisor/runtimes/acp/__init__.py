"""Agents that speak the Agent Client Protocol.

`runtime.py` and the agents' own modules say how to launch one. The program in `pane/` talks to it. Only that program
imports the protocol's SDK, which takes about a second.
"""
