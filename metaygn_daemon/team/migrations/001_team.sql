-- A member is a role, and each of its homes a machine. Every shared row belongs to one machine.
CREATE TABLE machines (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    role name NOT NULL DEFAULT current_user,
    log text NOT NULL CHECK (log ~ '^[0-9a-f]{16}$'), -- the id of its signed log
    key text NOT NULL CHECK (key ~ '^ed25519:[0-9a-f]{64}$'),
    -- Each write takes the next version under this row's lock, so versions become visible in order.
    version bigint NOT NULL DEFAULT 0,
    epoch uuid NOT NULL DEFAULT gen_random_uuid(), -- a new one tells readers to start again from version 0
    checkpoint bytea CHECK (length(checkpoint) < 4096), -- signs its rows in `trajectories`
    joined_at timestamptz NOT NULL DEFAULT now(),
    left_at timestamptz -- the row stays, so that leaving does not look like a loss of data
);
CREATE UNIQUE INDEX ON machines (role, log) WHERE left_at IS NULL;

CREATE TABLE removed_roles (role name PRIMARY KEY);

-- What a machine knows of one failure in one repository.
CREATE TABLE lessons (
    machine integer NOT NULL REFERENCES machines,
    repository text NOT NULL CHECK (length(repository) < 500),
    key text NOT NULL CHECK (length(key) < 500), -- the failure's signature
    version bigint NOT NULL,
    digest text, -- NULL, like `fixes`, in a tombstone
    fixes text CHECK (length(fixes) < 200000), -- JSON
    PRIMARY KEY (machine, repository, key)
);
CREATE INDEX ON lessons (machine, version);

-- These two are searched here and never copied, so they need no tombstones.
CREATE TABLE documents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    machine integer NOT NULL REFERENCES machines,
    kind text NOT NULL, -- with `key`, what it was made from on its machine
    key text NOT NULL,
    repository text NOT NULL,
    digest text NOT NULL,
    title text NOT NULL,
    type text NOT NULL,
    tags text[] NOT NULL,
    lessons text[] NOT NULL, -- the ids of those that it describes
    created_at timestamptz NOT NULL CHECK (created_at BETWEEN '0002-01-01' AND '9998-12-31'),
    words tsvector NOT NULL,
    content text NOT NULL,
    UNIQUE (machine, kind, key, repository),
    UNIQUE (id, machine)
) WITH (toast_tuple_target = 8160); -- ranking reads `words` many times, so it stays uncompressed where it fits
ALTER TABLE documents ALTER words SET STORAGE MAIN;
CREATE INDEX documents_by_words ON documents USING gin (words) WITH (fastupdate = off);

CREATE TABLE passages (
    document bigint NOT NULL,
    machine integer NOT NULL,
    number integer NOT NULL,
    repository text NOT NULL,
    model text, -- vectors are compared only with those of the same model
    embedding halfvec,
    words tsvector NOT NULL,
    heading text NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (document, number),
    FOREIGN KEY (document, machine) REFERENCES documents (id, machine) ON DELETE CASCADE
);
ALTER TABLE passages ALTER embedding SET STORAGE PLAIN;
CREATE INDEX passages_by_model ON passages (model, repository);

-- An HNSW index holds vectors of one size. These are the sizes of the presets, and an empty index is free.
DO $$
DECLARE size integer;
BEGIN
    FOREACH size IN ARRAY ARRAY[64, 128, 256, 384, 512, 768] LOOP
        EXECUTE format(
            'CREATE INDEX passages_by_meaning_%1$s ON passages '
            'USING hnsw ((embedding::halfvec(%1$s)) halfvec_ip_ops) WHERE vector_dims(embedding) = %1$s', size);
    END LOOP;
END $$;
CREATE STATISTICS passages_sizes ON (vector_dims(embedding)) FROM passages;

-- A machine's whole signed log. A record that is not shared stands as an erased one, so the chain has no gap.
CREATE TABLE trajectories (
    machine integer NOT NULL REFERENCES machines,
    position bigint NOT NULL,
    repository text, -- of a record that has its content
    signature text, -- that the record is of that repository, which the line itself does not say
    line bytea NOT NULL,
    PRIMARY KEY (machine, position)
);

-- Access. Whoever may connect to the database may join. Members read everything, and write their own rows.

CREATE FUNCTION is_removed(who name) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT EXISTS (SELECT FROM metaygn.removed_roles WHERE role = who)';

CREATE FUNCTION machines_of(who name) RETURNS integer[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT array_agg(id) FROM metaygn.machines WHERE role = who AND left_at IS NULL AND NOT metaygn.is_removed(who)';

ALTER TABLE machines ENABLE ROW LEVEL SECURITY;
CREATE POLICY members_read ON machines FOR SELECT
    USING (role = current_user OR (SELECT machines_of(current_user)) IS NOT NULL);
CREATE POLICY roles_join ON machines FOR INSERT WITH CHECK (role = current_user AND NOT is_removed(role));
CREATE POLICY owners_write ON machines FOR UPDATE
    USING (id = ANY (machines_of(current_user))) WITH CHECK (role = current_user);
GRANT SELECT, INSERT (log, key), UPDATE (key, version, epoch, checkpoint, left_at) ON machines TO PUBLIC;

DO $$
DECLARE
    shared text;
    is_own text = 'machine = ANY ((SELECT machines_of(current_user))::integer[])';
BEGIN
    FOREACH shared IN ARRAY ARRAY['lessons', 'documents', 'passages', 'trajectories'] LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', shared);
        EXECUTE format(
            'CREATE POLICY members_read ON %I FOR SELECT USING ((SELECT machines_of(current_user)) IS NOT NULL)', shared);
        EXECUTE format('CREATE POLICY owners_insert ON %I FOR INSERT WITH CHECK (%s)', shared, is_own);
        EXECUTE format('CREATE POLICY owners_update ON %I FOR UPDATE USING (%s)', shared, is_own);
        EXECUTE format('CREATE POLICY owners_delete ON %I FOR DELETE USING (%s)', shared, is_own);
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO PUBLIC', shared);
    END LOOP;
END $$;

-- PostgreSQL uses no full-text index under a row policy. A search reads this view instead, whose condition is
-- the same and is tested once, before any row is read.
CREATE VIEW searchable_documents AS SELECT * FROM documents WHERE machines_of(current_user) IS NOT NULL;
GRANT SELECT ON searchable_documents TO PUBLIC;
