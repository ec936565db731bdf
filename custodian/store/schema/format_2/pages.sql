-- The briefing reads these instead of every record. Its queries repeat each condition word for word.
CREATE INDEX records_of_memory_files ON records (n)
WHERE status = 'active' AND (session LIKE 'memory.md' OR session LIKE 'user.md');
CREATE INDEX records_told_lately ON records (ordered_at) WHERE status = 'active' AND kind != 'turn' AND NOT automated;
CREATE INDEX records_pinned ON records (n) WHERE status = 'active' AND pinned;
CREATE INDEX records_kept_out ON records (n) WHERE status = 'active' AND tags LIKE '%"kept-out%';
