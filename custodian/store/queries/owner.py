"""Who the owner is, from the settings or else from their profile."""

from collections.abc import Sequence

from custodian.domain.owner import Owner, declared_in
from custodian.store.reader import Reader

# A profile gives the name near its start.
_ENTRIES_READ = 40


def owner(reader: Reader, name: str = "", aliases: Sequence[str] = ()) -> Owner:
    """Return the owner.

    `name` and `aliases` are those of the settings. Without a name, USER.md or "My name is…" gives it.
    """
    if name.strip():
        return Owner(name.strip(), tuple(aliases))
    in_scope, scopes = reader.scope_filter(column="+scope")
    sql = f"""SELECT text FROM records INDEXED BY records_by_kind
        WHERE kind = 'profile' AND status = 'active' AND {in_scope}
            AND (session LIKE 'user.md' OR text LIKE 'my name is %' OR text LIKE '%user_s name is %')
        ORDER BY n LIMIT ?"""
    declared = declared_in([text for (text,) in reader.db.conn.execute(sql, [*scopes, _ENTRIES_READ])])
    return Owner(declared.name, (*declared.aliases, *aliases))
