ALTER TABLE "rows" ADD COLUMN imported_finished BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE "rows" SET imported_finished = TRUE
    WHERE reason IN ('was done before it was imported', 'was cancelled before it was imported');

-- A row that was cancelled during its check kept the trial merge, which never landed.
UPDATE "rows" SET merged = NULL WHERE state = 'cancelled';

-- The advice in a draft's reason had a placeholder where the row's number belongs.
UPDATE "rows" SET reason = replace(
        replace(reason, 'rig queue edit ROW', 'rig queue edit ' || id), 'rig queue release ROW', 'rig queue release ' || id
    )
    WHERE state = 'draft';

-- The lines of the diff that a comment is about.
ALTER TABLE remarks ADD COLUMN lines TEXT NOT NULL DEFAULT '{}';

CREATE INDEX follow_ups_of_a_row ON "rows" (follows_up) WHERE follows_up IS NOT NULL;
