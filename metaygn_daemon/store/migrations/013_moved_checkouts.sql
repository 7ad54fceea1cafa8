-- Whether some of what is stored under the folder arose before it was a checkout of this repository.
-- That may be another project's, so a team gets none of it until a person shares the repository again.
ALTER TABLE checkouts ADD COLUMN moved INTEGER NOT NULL DEFAULT 0;
