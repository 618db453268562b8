-- What a seat ran at the time, since that can change between rows. For older records, the seat's runtime is the best guess.
ALTER TABLE assignments ADD COLUMN runtime TEXT NOT NULL DEFAULT '';
ALTER TABLE assignments ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE assignments ADD COLUMN effort TEXT NOT NULL DEFAULT '';
UPDATE assignments SET runtime = COALESCE((SELECT runtime FROM seats WHERE seats.name = assignments.seat), '');

ALTER TABLE usage ADD COLUMN runtime TEXT NOT NULL DEFAULT '';
ALTER TABLE usage ADD COLUMN model TEXT NOT NULL DEFAULT '';
UPDATE usage SET runtime = COALESCE((SELECT runtime FROM seats WHERE seats.name = usage.seat), '');

-- A member's list of models, and how far along it a seat and a row are.
ALTER TABLE seats ADD COLUMN steps TEXT NOT NULL DEFAULT '[]';
ALTER TABLE seats ADD COLUMN choice TEXT NOT NULL DEFAULT '{}';
ALTER TABLE seats ADD COLUMN closed_steps TEXT NOT NULL DEFAULT '[]';
ALTER TABLE assignments ADD COLUMN choice TEXT NOT NULL DEFAULT '{}';
ALTER TABLE "rows" ADD COLUMN setbacks TEXT NOT NULL DEFAULT '{}';
ALTER TABLE "rows" ADD COLUMN model TEXT;
ALTER TABLE "rows" ADD COLUMN model_family TEXT NOT NULL DEFAULT '';
ALTER TABLE "rows" ADD COLUMN effort TEXT;
