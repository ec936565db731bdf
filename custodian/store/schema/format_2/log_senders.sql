-- The log's page lists and filters by sender, including senders of whom no record was ever stored.
CREATE INDEX decisions_by_sender ON decisions (coalesce(agent, actor));
