"""The conditions on the table of records that several queries share."""

from custodian.domain.record import OWN_AGENT

# The SQL form of `not record.expired(now)`. It takes the present time as its one parameter.
UNEXPIRED = "(expires_at IS NULL OR expires_at > ?)"
# The same, for a query whose parameters have names.
UNEXPIRED_NOW = UNEXPIRED.replace("?", ":now")
# The summaries and insights that reflection wrote.
DERIVED = f"(agent = '{OWN_AGENT}' AND kind = 'summary')"
# Every kind but those that are stored word for word.
JUDGED = "kind NOT IN ('turn', 'document')"
# The numbers of the turns that said or repeated a withdrawn record, and so are not served.
HIDDEN = "SELECT echo_n AS n FROM echoes JOIN records r ON r.n = record_n WHERE r.status = 'archived' OR r.purged"
