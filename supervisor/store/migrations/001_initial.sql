CREATE TABLE rigs (
    name TEXT PRIMARY KEY,
    repo TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('up', 'paused', 'down')),
    rules TEXT NOT NULL,
    source TEXT NOT NULL,
    port INTEGER NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    served TEXT NOT NULL,
    red TEXT NOT NULL,
    approvals TEXT NOT NULL,
    kind TEXT NOT NULL,
    delegated TEXT NOT NULL,
    origin TEXT NOT NULL,
    leader TEXT NOT NULL,
    clones TEXT NOT NULL
);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    token TEXT NOT NULL,
    home TEXT NOT NULL,
    ssh TEXT NOT NULL,
    capacity INTEGER NOT NULL,
    labels TEXT NOT NULL,
    draining BOOLEAN NOT NULL,
    seen_at DOUBLE PRECISION NOT NULL,
    up_since DOUBLE PRECISION NOT NULL
);

CREATE TABLE seats (
    name TEXT PRIMARY KEY,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    pod TEXT NOT NULL,
    member TEXT NOT NULL,
    role TEXT NOT NULL,
    runtime TEXT NOT NULL,
    family TEXT NOT NULL,
    spec TEXT NOT NULL,
    host TEXT NOT NULL,
    port INTEGER NOT NULL,
    worktree TEXT NOT NULL,
    wanted TEXT NOT NULL CHECK (wanted IN ('up', 'down', 'gone')),
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    checked BOOLEAN NOT NULL,
    conversation TEXT,
    launch TEXT UNIQUE,
    relaunch TEXT,
    fresh BOOLEAN NOT NULL,
    not_before DOUBLE PRECISION NOT NULL,
    forgiven_at DOUBLE PRECISION NOT NULL,
    checkout BIGINT,
    detached BOOLEAN NOT NULL,
    loose BOOLEAN NOT NULL,
    human_at DOUBLE PRECISION NOT NULL,
    rested_at DOUBLE PRECISION NOT NULL,
    refreshed_at DOUBLE PRECISION NOT NULL,
    note TEXT NOT NULL,
    ladder TEXT NOT NULL,
    "limit" TEXT NOT NULL,
    relay TEXT NOT NULL,
    gauge TEXT NOT NULL,
    granted TEXT NOT NULL,
    adrift BOOLEAN NOT NULL,
    UNIQUE (host, port)
);

CREATE TABLE launches (
    id TEXT PRIMARY KEY,
    seat TEXT NOT NULL REFERENCES seats ON DELETE CASCADE,
    host TEXT NOT NULL,
    cause TEXT NOT NULL,
    started_at DOUBLE PRECISION NOT NULL,
    resumed TEXT,
    pid INTEGER,
    ready_at DOUBLE PRECISION,
    hook TEXT,
    hook_at DOUBLE PRECISION NOT NULL,
    prompt_at DOUBLE PRECISION NOT NULL,
    turn_at DOUBLE PRECISION,
    calls TEXT NOT NULL,
    confirmed BOOLEAN NOT NULL,
    interrupt BOOLEAN NOT NULL,
    interrupted_at DOUBLE PRECISION NOT NULL,
    log TEXT,
    ended_at DOUBLE PRECISION,
    ending TEXT,
    output TEXT NOT NULL,
    guarded BOOLEAN NOT NULL
);
CREATE UNIQUE INDEX one_live_launch_a_seat ON launches (seat) WHERE ended_at IS NULL;
CREATE INDEX launches_of_a_seat ON launches (seat, ended_at);

CREATE TABLE "rows" (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    summary TEXT NOT NULL,
    body TEXT NOT NULL,
    contract TEXT NOT NULL,
    flow TEXT NOT NULL,
    stages TEXT NOT NULL,
    stage TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('draft', 'queued', 'active', 'blocked', 'done', 'cancelled')),
    reason TEXT NOT NULL,
    owner TEXT CHECK (owner IS NULL OR state = 'active'),
    created_by TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    moved_at DOUBLE PRECISION NOT NULL,
    authors TEXT NOT NULL,
    family TEXT,
    holders TEXT NOT NULL,
    destination TEXT,
    assignee TEXT,
    priority TEXT NOT NULL,
    scope TEXT NOT NULL,
    "lock" BIGINT NOT NULL,
    "after" TEXT NOT NULL,
    children TEXT NOT NULL,
    mission TEXT,
    slice TEXT,
    "key" TEXT,
    base TEXT NOT NULL,
    branch TEXT,
    head TEXT,
    fork TEXT,
    tests TEXT,
    locked TEXT NOT NULL,
    unproven BOOLEAN NOT NULL,
    fresh BOOLEAN NOT NULL,
    afresh BOOLEAN NOT NULL,
    unwitnessed BOOLEAN NOT NULL,
    carried TEXT,
    rounds INTEGER NOT NULL,
    findings TEXT NOT NULL,
    notes TEXT NOT NULL,
    warned TEXT NOT NULL,
    avoid TEXT NOT NULL,
    waived TEXT NOT NULL,
    blocked_on BIGINT,
    blocked_until DOUBLE PRECISION,
    blocked_ask BIGINT,
    hold TEXT NOT NULL,
    held_by TEXT,
    pause TEXT NOT NULL,
    errand BIGINT,
    fault TEXT NOT NULL,
    faults INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    trouble TEXT NOT NULL,
    merged TEXT,
    checked TEXT,
    sealed BOOLEAN NOT NULL,
    pull TEXT NOT NULL,
    saved TEXT NOT NULL,
    offer TEXT
);
CREATE INDEX offered_rows ON "rows" (offer) WHERE offer IS NOT NULL;
CREATE INDEX rows_on_the_remote ON "rows" (rig) WHERE saved NOT LIKE '%"pushed": []%';
CREATE INDEX rows_with_pulls ON "rows" (rig, id) WHERE pull NOT LIKE '{"number": 0,%';
CREATE UNIQUE INDEX one_row_a_seat ON "rows" (owner) WHERE owner != 'human';
CREATE INDEX held_rows ON "rows" (owner) WHERE owner IS NOT NULL;
CREATE INDEX locked_rows ON "rows" (rig, "lock") WHERE "lock" > 0;
CREATE INDEX unwitnessed_rows ON "rows" (rig) WHERE unwitnessed;
CREATE INDEX rows_of_a_rig ON "rows" (rig, id);
CREATE INDEX rows_by_state ON "rows" (rig, state, id);
CREATE INDEX rows_of_a_mission ON "rows" (rig, mission) WHERE mission IS NOT NULL;
CREATE INDEX landed_rows ON "rows" (rig, moved_at) WHERE state = 'done' AND merged IS NOT NULL;
CREATE UNIQUE INDEX one_row_a_key ON "rows" (rig, "key") WHERE "key" IS NOT NULL;
CREATE INDEX rows_by_branch ON "rows" (branch) WHERE branch IS NOT NULL;
CREATE INDEX open_rows ON "rows" (rig, id) WHERE state NOT IN ('done', 'cancelled');

CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    row_id BIGINT NOT NULL REFERENCES "rows" ON DELETE CASCADE,
    seat TEXT NOT NULL,
    family TEXT NOT NULL,
    stage TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    brief TEXT NOT NULL,
    started_at DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    outcome TEXT,
    summary TEXT NOT NULL
);
CREATE UNIQUE INDEX one_holder_a_row ON assignments (row_id) WHERE ended_at IS NULL;
CREATE UNIQUE INDEX one_assignment_a_seat ON assignments (seat) WHERE ended_at IS NULL AND seat != 'human';
CREATE INDEX assignments_of_a_seat ON assignments (seat, ended_at);
CREATE INDEX assignments_of_a_row ON assignments (row_id);

CREATE TABLE proofs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    row_id BIGINT NOT NULL REFERENCES "rows" ON DELETE CASCADE,
    kind TEXT NOT NULL,
    passed BOOLEAN NOT NULL,
    "commit" TEXT NOT NULL,
    "by" TEXT NOT NULL,
    family TEXT,
    code TEXT,
    files TEXT NOT NULL,
    summary TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX proofs_of_a_row ON proofs (row_id);
CREATE TRIGGER proofs_stand BEFORE UPDATE ON proofs BEGIN SELECT RAISE(ABORT, 'a proof cannot be edited'); END;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    seat TEXT NOT NULL,
    sender TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    row_id BIGINT,
    notice TEXT NOT NULL,
    now BOOLEAN NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('queued', 'typed', 'delivered', 'failed')),
    reason TEXT NOT NULL,
    pending BOOLEAN NOT NULL,
    pastes INTEGER NOT NULL,
    enters INTEGER NOT NULL,
    typed_at DOUBLE PRECISION,
    delivered_at DOUBLE PRECISION,
    answered_at DOUBLE PRECISION,
    answer TEXT
);
CREATE INDEX pending_messages ON messages (id) WHERE pending;
CREATE INDEX pending_messages_of_a_seat ON messages (seat) WHERE pending;
CREATE INDEX messages_of_a_seat ON messages (seat, id);
CREATE INDEX unanswered_messages ON messages (seat) WHERE answered_at IS NULL;

CREATE TABLE asks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    cause TEXT,
    seat TEXT,
    row_id BIGINT,
    options TEXT NOT NULL,
    gate TEXT,
    "commit" TEXT,
    subject TEXT,
    state TEXT NOT NULL CHECK (state IN ('open', 'answered', 'withdrawn')),
    answer TEXT,
    closed_at DOUBLE PRECISION
);
CREATE UNIQUE INDEX one_ask_a_cause ON asks (cause) WHERE cause IS NOT NULL;
CREATE INDEX open_asks ON asks (id) WHERE state = 'open';

CREATE INDEX asks_of_a_kind ON asks (rig, kind);

CREATE TABLE rooms (
    rig TEXT PRIMARY KEY REFERENCES rigs ON DELETE CASCADE,
    updated_at DOUBLE PRECISION NOT NULL,
    seen TEXT NOT NULL,
    calls TEXT NOT NULL,
    busy BOOLEAN NOT NULL,
    turns INTEGER NOT NULL,
    title TEXT NOT NULL,
    addressed TEXT NOT NULL,
    lead TEXT,
    appointed BOOLEAN NOT NULL,
    research BOOLEAN NOT NULL,
    step TEXT NOT NULL,
    outcomes TEXT NOT NULL,
    told BIGINT NOT NULL,
    summed_at DOUBLE PRECISION NOT NULL
);

CREATE TABLE posts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    channel TEXT NOT NULL,
    sender TEXT NOT NULL,
    text TEXT NOT NULL,
    "to" TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);
CREATE INDEX posts_of_a_rig ON posts (rig, id);

CREATE TABLE usage (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at DOUBLE PRECISION NOT NULL,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    seat TEXT NOT NULL,
    row_id BIGINT,
    input BIGINT NOT NULL,
    cached BIGINT NOT NULL,
    output BIGINT NOT NULL,
    cost DOUBLE PRECISION
);
CREATE INDEX usage_of_a_rig ON usage (rig, at);
CREATE INDEX usage_of_a_row ON usage (row_id) WHERE row_id IS NOT NULL;

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    created_by TEXT NOT NULL,
    seat TEXT,
    text TEXT NOT NULL,
    fields TEXT NOT NULL,
    every DOUBLE PRECISION,
    cron TEXT,
    "on" TEXT,
    next_at DOUBLE PRECISION,
    cursor BIGINT NOT NULL,
    fired_at DOUBLE PRECISION,
    made BIGINT,
    unattended INTEGER NOT NULL,
    trouble TEXT NOT NULL
);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    priority TEXT NOT NULL,
    command TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    "lock" TEXT NOT NULL,
    seat TEXT,
    host TEXT NOT NULL,
    slots INTEGER NOT NULL,
    kind_slots INTEGER NOT NULL,
    queued_at DOUBLE PRECISION NOT NULL,
    started_at DOUBLE PRECISION
);

CREATE TABLE notifications (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    cause TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    destination TEXT NOT NULL,
    ask_id BIGINT,
    until DOUBLE PRECISION NOT NULL,
    next_at DOUBLE PRECISION,
    tries INTEGER NOT NULL,
    trouble TEXT NOT NULL,
    UNIQUE (rig, destination, cause)
);
CREATE INDEX waiting_notifications ON notifications (id) WHERE next_at IS NOT NULL;

CREATE TABLE glimpses (
    seat TEXT PRIMARY KEY REFERENCES seats ON DELETE CASCADE,
    asked BIGINT NOT NULL,
    served BIGINT NOT NULL,
    lines BIGINT NOT NULL,
    screen TEXT NOT NULL,
    transcript TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rig TEXT NOT NULL REFERENCES rigs ON DELETE CASCADE,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (rig, name)
);

CREATE TABLE receipts (
    "key" TEXT PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL,
    digest TEXT NOT NULL,
    reply TEXT NOT NULL
);
CREATE INDEX receipts_by_time ON receipts (at);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at DOUBLE PRECISION NOT NULL,
    type TEXT NOT NULL,
    actor TEXT NOT NULL,
    rig TEXT,
    seat TEXT,
    row_id BIGINT,
    data TEXT NOT NULL
);
CREATE INDEX events_of_a_row ON events (row_id) WHERE row_id IS NOT NULL;
CREATE INDEX events_of_a_seat ON events (seat) WHERE seat IS NOT NULL;
CREATE INDEX events_by_time ON events (at);
