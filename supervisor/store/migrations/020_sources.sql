CREATE TABLE source_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    "key" TEXT NOT NULL,
    wish TEXT NOT NULL,
    digest TEXT NOT NULL,
    is_trusted BOOLEAN NOT NULL,
    is_open BOOLEAN NOT NULL,
    missed BIGINT NOT NULL,
    row_id BIGINT,
    taken TEXT NOT NULL,
    verdict TEXT NOT NULL CHECK (verdict IN ('', 'approved', 'rejected')),
    ask_id BIGINT,
    is_answered BOOLEAN NOT NULL,
    report TEXT NOT NULL CHECK (report IN ('owed', 'sending', 'unsure', 'settled'))
);
CREATE UNIQUE INDEX one_item_a_key ON source_items (rig, "key");
CREATE INDEX answered_items ON source_items (rig) WHERE is_answered;
CREATE INDEX unreported_items ON source_items (rig) WHERE report IN ('owed', 'sending');
