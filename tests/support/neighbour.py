"""A second rig on a Desk."""


def add_neighbour(team, name):
    """Add a rig whose seats have the same names as shop's."""
    with team.store.transaction():
        team.store.rigs.add(team.rig._replace(name=name, port=1))
        for seat in team.store.seats.all("shop"):
            team.store.seats.add(seat._replace(name=f"{seat.local_name}@{name}", rig=name, port=seat.port + 5000))
