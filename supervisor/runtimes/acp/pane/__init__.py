"""The program in the pane of an ACP seat. It is the protocol's client, and the agent is its child."""
