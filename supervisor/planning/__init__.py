"""Rooms, the council and the operator. They are made of seats, messages and events, like everything else."""
