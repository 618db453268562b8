-- What rows are looked up by, out of the JSON in `pull` and `saved`. Every `pull` so far begins {"number": DIGITS
ALTER TABLE "rows" ADD COLUMN pull_number BIGINT NOT NULL DEFAULT 0;
ALTER TABLE "rows" ADD COLUMN on_remote BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE "rows"
    SET pull_number = CAST(substr(pull, 12, length(pull) - 11 - length(ltrim(substr(pull, 12), '0123456789'))) AS BIGINT)
    WHERE pull LIKE '{"number": %' AND pull NOT LIKE '{"number": 0,%';
UPDATE "rows" SET on_remote = TRUE WHERE saved LIKE '%"pushed": ["%';
DROP INDEX rows_on_the_remote;
DROP INDEX rows_with_pulls;
CREATE INDEX rows_on_the_remote ON "rows" (rig) WHERE on_remote;
CREATE INDEX rows_with_pulls ON "rows" (rig, id) WHERE pull_number > 0;
