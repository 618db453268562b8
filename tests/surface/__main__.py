"""usage: python -m tests.surface snapshot|release

snapshot   Record today's public surface in snapshot.txt
release    Write releases/VERSION, which every later release must open. Never again once that version is released
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.postgres import Postgres
from tests.support.world import World
from tests.surface import listing, releasing, snapshot


def record(postgres):
    with closing(World()) as world, tempfile.TemporaryDirectory() as folder:
        facts = listing.observed(world, postgres.database()) | listing.declared(Path(folder))
    if snapshot.PATH.exists() and (broken := set.union(*snapshot.breaks(snapshot.read(), facts))):
        print(f"Do not commit this if any of these has been released, as it would break users:{snapshot.lines(broken)}")
    snapshot.PATH.write_text(snapshot.render(facts), encoding="utf-8")
    return snapshot.PATH


job = {"snapshot": record, "release": releasing.make}.get(" ".join(sys.argv[1:]))
if not job:
    sys.exit(__doc__)
with closing(Postgres()) as server:
    print(f"Wrote {job(server)}")
