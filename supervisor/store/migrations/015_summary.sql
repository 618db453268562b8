ALTER TABLE rigs ADD COLUMN looked TEXT NOT NULL DEFAULT '{}';
ALTER TABLE "rows" ADD COLUMN changed TEXT NOT NULL DEFAULT '{}';
CREATE INDEX finished_rows ON "rows" (rig, moved_at) WHERE state IN ('done', 'cancelled');
DROP INDEX unneeded_rows;
