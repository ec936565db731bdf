"""Addresses of the web pages, for messages and reports."""

from urllib.parse import quote

from custodian.config.settings import Settings

_EVERY_ADDRESS = ("0.0.0.0", "::")


def approval_link(settings: Settings, proposal_id: str) -> str | None:
    """Return the page that answers one waiting change, or a new rule by its record id.

    It is None if no pages are served.
    """
    review = review_link(settings)
    return review and f"{review}/{quote(proposal_id)}"


def review_link(settings: Settings) -> str | None:
    served = settings.ui_url or (settings.ui and settings.ui_port)
    return f"{site(settings, settings.ui_port)}/review" if served else None


def site(settings: Settings, port: int) -> str:
    host = "127.0.0.1" if settings.ui_host in _EVERY_ADDRESS else settings.ui_host
    return settings.ui_url or (f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
