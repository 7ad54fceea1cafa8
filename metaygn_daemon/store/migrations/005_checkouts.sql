-- The repository of each folder that has been worked in. A row outlasts its folder.
CREATE TABLE checkouts (
    folder TEXT PRIMARY KEY,
    repository TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX checkouts_by_repository ON checkouts (repository);
