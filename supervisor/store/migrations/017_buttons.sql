ALTER TABLE notifications ADD COLUMN closes_ask BIGINT;

CREATE TABLE buttons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    destination TEXT NOT NULL,
    ask_id BIGINT NOT NULL,
    "option" TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    is_live BOOLEAN NOT NULL,
    taps TEXT NOT NULL
);
CREATE INDEX live_buttons ON buttons (id) WHERE is_live;
