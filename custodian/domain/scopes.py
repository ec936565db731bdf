"""The name of a repository's scope where another repository has its bare name. Hooks import this."""

_LONGEST_PART = 40


def qualified_scope(name: str, origin_or_path: str) -> str:
    """Return the name together with the account or folder that holds the repository, such as api@acme."""
    holder = origin_or_path.rpartition("/")[0].rpartition("/")[2]
    return f"{name}@{holder[:_LONGEST_PART]}"
