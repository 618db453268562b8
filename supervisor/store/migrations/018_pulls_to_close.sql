-- `ours_to_close`, out of the JSON in `pull`.
ALTER TABLE "rows" ADD COLUMN pull_to_close BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX rows_with_pulls_to_close ON "rows" (rig) WHERE pull_to_close;
