ALTER TABLE "rows" ADD COLUMN attempts BIGINT NOT NULL DEFAULT 1;
ALTER TABLE "rows" ADD COLUMN attempt_of BIGINT;
ALTER TABLE "rows" ADD COLUMN began_on TEXT;
ALTER TABLE "rows" ADD COLUMN race TEXT NOT NULL DEFAULT '{}';
CREATE INDEX attempts_at_a_row ON "rows" (rig, attempt_of) WHERE attempt_of IS NOT NULL;
