-- JSON of ledger.Members. It is empty for a finding that has not changed since an earlier release recorded it.
ALTER TABLE findings ADD COLUMN members TEXT NOT NULL DEFAULT '';
