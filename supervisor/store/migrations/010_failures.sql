ALTER TABLE rigs ADD COLUMN failures TEXT NOT NULL DEFAULT '{}';
ALTER TABLE seats ADD COLUMN failures TEXT NOT NULL DEFAULT '{}';
CREATE INDEX events_of_the_user ON events (rig, id) WHERE actor = 'human';
