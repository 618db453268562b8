-- Fields for what used to be read out of sentences. Each is filled in from the sentence that was stored.

ALTER TABLE seats ADD COLUMN reason_code TEXT NOT NULL DEFAULT '';
UPDATE seats SET reason_code = 'ready' WHERE reason = 'ready';
UPDATE seats SET reason_code = 'unsent-text' WHERE reason LIKE 'the input box holds a draft%';
UPDATE seats SET reason_code = 'awaits-hooks' WHERE reason = 'waiting for its hooks to fire';

ALTER TABLE messages ADD COLUMN keys_unread BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE messages SET keys_unread = TRUE WHERE reason = 'the agent has not read the keys that were typed before';

ALTER TABLE assignments ADD COLUMN reopened BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE assignments SET reopened = TRUE WHERE summary = 'the user added to it';

ALTER TABLE posts ADD COLUMN caucus_topic TEXT NOT NULL DEFAULT '';
UPDATE posts SET caucus_topic = substr(text, length('The planners go into caucus on: ') + 1)
    WHERE sender = 'rig' AND instr(text, 'The planners go into caucus on: ') = 1;

ALTER TABLE "rows" ADD COLUMN pause_is_step BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE "rows" SET pause_is_step = TRUE WHERE instr(pause, ' has reached the step ') > 0;

-- The summary was "Follow up row NUMBER: WORDS". The number begins at the 15th character.
ALTER TABLE "rows" ADD COLUMN follows_up BIGINT;
UPDATE "rows" SET follows_up = CAST(substr(summary, 15, instr(summary, ': ') - 15) AS BIGINT)
    WHERE instr(summary, 'Follow up row ') = 1
    AND instr(summary, ': ') BETWEEN 16 AND 30
    AND ltrim(substr(summary, 15), '0123456789') = substr(summary, instr(summary, ': '));

-- An override's text ended with "for COMMIT only: REASON", and perhaps with a line about `always`.
ALTER TABLE asks ADD COLUMN reason TEXT NOT NULL DEFAULT '';
UPDATE asks SET reason = replace(
        substr(text, instr(text, 'for ' || substr("commit", 1, 12) || ' only: ') + length('for 123456789012 only: ')),
        char(10) || '`always` adds those files to the row''s scope, so that it need not ask again.',
        ''
    )
    WHERE kind = 'override';

-- Rows share these asks, which were found by their text.
UPDATE asks SET subject = substr(text, 1, instr(text, '. Answer `continue` to let it go on') - 1)
    WHERE kind = 'pause' AND state = 'open' AND instr(text, '. Answer `continue` to let it go on') > 0;
UPDATE asks SET subject = substr(text, 1, instr(text, ' fails the check by itself') - 1)
    WHERE kind = 'red' AND state = 'open' AND instr(text, ' fails the check by itself') > 0;
UPDATE asks SET options = '["continue", "no"]' WHERE kind = 'pause' AND state = 'open';

-- A proposed plan may be only in its ask's subject, whose first line is "**Thread:** MISSION".
INSERT INTO plans (rig, mission, text, summary, request, ask_id)
    SELECT rig, substr(subject, 13, instr(subject, char(10)) - 13), subject, '', '[]', id FROM asks
    WHERE kind = 'plan' AND state = 'open' AND id NOT IN (SELECT ask_id FROM plans WHERE ask_id IS NOT NULL);

-- A plan's commands ended its ask's text, each on a line "  TASK: COMMAND". Each step of this takes one line.
ALTER TABLE asks ADD COLUMN verify TEXT NOT NULL DEFAULT '[]';
WITH RECURSIVE listing (ask_id, rest, command, earlier) AS (
    SELECT
        id,
        substr(text, instr(text, 'and that must exit 0' || char(10)) + length('and that must exit 0') + 1) || char(10),
        substr(text, 1, 0),
        substr(text, 1, 0)
    FROM asks
    WHERE kind = 'plan' AND state = 'open'
    AND instr(text, 'Commands that rig runs on this machine, as you, and that must exit 0' || char(10)) > 0
    UNION ALL
    SELECT
        ask_id,
        substr(rest, instr(rest, char(10)) + 1),
        substr(substr(rest, 1, instr(rest, char(10)) - 1), instr(rest, ': ') + 2),
        CASE WHEN command = '' THEN earlier ELSE earlier || json_quote(command) || ', ' END
    FROM listing WHERE rest != ''
)
UPDATE asks SET verify = (SELECT '[' || earlier || json_quote(command) || ']' FROM listing WHERE ask_id = asks.id AND rest = '')
    WHERE id IN (SELECT ask_id FROM listing);
