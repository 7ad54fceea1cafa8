-- Whether an agent wrote the entry. Until now, only its session could tell.
ALTER TABLE entries ADD COLUMN by_agent INTEGER NOT NULL DEFAULT 0;
UPDATE entries SET by_agent = 1 WHERE session IN (SELECT id FROM sessions WHERE agent_session != '');

-- While a team is being told of changes, each one is queued for it.
ALTER TABLE facts ADD COLUMN has_team INTEGER NOT NULL DEFAULT 0;

-- Every change of an entry's text, tags or project queues it for the word index, and so does its deletion.
CREATE TRIGGER entry_changed AFTER INSERT ON backlog
WHEN new.job = 'words' AND (SELECT has_team FROM facts) BEGIN
    DELETE FROM backlog WHERE job = 'team' AND entry = new.entry;
    INSERT INTO backlog (job, entry) VALUES ('team', new.entry);
END;
