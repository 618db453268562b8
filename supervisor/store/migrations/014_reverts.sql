ALTER TABLE "rows" ADD COLUMN reverts TEXT NOT NULL DEFAULT '[]';
ALTER TABLE "rows" ADD COLUMN reverted_by BIGINT;
CREATE INDEX rows_that_revert ON "rows" (rig) WHERE reverts != '[]';

-- A revert was known by its key, "revert:NUMBER".
UPDATE "rows" SET reverts = '[' || substr("key", 8) || ']'
    WHERE "key" LIKE 'revert:%'
    AND EXISTS (
        SELECT 1 FROM "rows" AS target
        WHERE target.rig = "rows".rig AND target.id < "rows".id AND 'revert:' || target.id = "rows"."key"
    );

-- A mission's final row takes with it the rows that it comes after.
UPDATE "rows" SET reverts = (
        SELECT '[' || whole.id || ', ' || substr(whole."after", 2) FROM "rows" AS whole
        WHERE '[' || whole.id || ']' = "rows".reverts
    )
    WHERE reverts IN (SELECT '[' || id || ']' FROM "rows" WHERE part = 'whole' AND "after" != '[]');

-- A revert can be reverted in its turn. So, counted from the latest, every second row of a chain is out.
WITH RECURSIVE
    pairs (undoer, undone) AS (
        SELECT undoer.id, undone.id FROM "rows" AS undoer, "rows" AS undone
        WHERE undoer.reverts != '[]' AND undoer.state = 'done' AND undoer.merged IS NOT NULL
        AND undone.id < undoer.id
        AND replace(replace(undoer.reverts, '[', ' '), ']', ',') LIKE '% ' || undone.id || ',%'
    ),
    chain (undoer, undone, is_out) AS (
        SELECT undoer, undone, TRUE FROM pairs WHERE undoer NOT IN (SELECT undone FROM pairs)
        UNION
        SELECT pairs.undoer, pairs.undone, NOT chain.is_out FROM pairs, chain WHERE pairs.undoer = chain.undone
    )
UPDATE "rows" SET reverted_by = (SELECT min(undoer) FROM chain WHERE undone = "rows".id AND is_out)
    WHERE id IN (SELECT undone FROM chain);
