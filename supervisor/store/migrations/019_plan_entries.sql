ALTER TABLE "rows" ADD COLUMN plan_entry TEXT NOT NULL DEFAULT '{}';
ALTER TABLE "rows" ADD COLUMN "plan" TEXT NOT NULL DEFAULT '';
ALTER TABLE "rows" ADD COLUMN unticked BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX rows_of_a_plan ON "rows" (rig, "plan") WHERE "plan" != '';
CREATE INDEX rows_to_tick ON "rows" (rig) WHERE unticked AND state = 'done';

ALTER TABLE plans ADD COLUMN path TEXT NOT NULL DEFAULT '';
ALTER TABLE plans ADD COLUMN documents TEXT NOT NULL DEFAULT '[]';

CREATE TABLE plan_documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE,
    path TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX documents_of_a_plan ON plan_documents (plan_id);
