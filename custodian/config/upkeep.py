"""Settings for scheduled jobs, alerts, metrics and backups."""

import re
import shlex
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, field_validator

OFF = "off"
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def _when(text: str) -> str:
    text = " ".join(text.lower().split())
    if text != OFF and not re.fullmatch(rf"(({'|'.join(WEEKDAYS)}) )?([01]?\d|2[0-3]):[0-5]\d", text):
        raise ValueError('it must be a time like "03:00", a day and a time like "sun 05:00", or "off"')
    return text


When = Annotated[str, AfterValidator(_when)]


class UpkeepSettings(BaseModel):
    reflect_at: When = Field(
        default="03:00", description='When reflection runs, in your time zone: "03:00", "sun 03:00" or "off".'
    )
    backup_at: When = Field(default="04:00", description="When the backup is made, and old files are pruned.")
    score_at: When = Field(default="mon 04:30", description="When memory scores its own recall.")
    canary_at: When = Field(default="07:00", description="When the canary goes through the inbox and search.")
    health_at: When = Field(default="07:30", description="When the morning message is sent.")
    report_at: When = Field(default="mon 08:00", description="When the weekly report is sent.")

    alert_urls: list[str] = Field(
        default=[], repr=False, description='Where messages go, as Apprise URLs, such as ["ntfys://host/topic"].'
    )
    alert_command: str = Field(
        default="", description="A command that is given each message on stdin. It is run without a shell."
    )
    alert_when_well: bool = Field(default=False, description="Send the morning message even with nothing to say.")
    heartbeat_url: str = Field(
        default="",
        repr=False,
        description="Fetched each morning when all is well, so that an outside monitor notices a dead machine.",
    )

    metrics_port: int = Field(
        default=0, ge=0, le=65535, description="The port for Prometheus metrics, such as 9464. 0: off."
    )
    metrics_host: str = Field(default="127.0.0.1", description="Their address. They ask for no token.")

    expected_agents: list[str] = Field(default=[], description="Agents whose absence or silence is a fault.")
    expected_machines: list[str] = Field(default=[], description="Machines whose absence or silence is a fault.")
    unwatched_agents: list[str] = Field(
        default=[], description="Agents that are retired, or only write: health does not ask what they do."
    )
    quiet_days: int = Field(
        default=3, ge=1, description="Whole days of silence, while the daemon ran, after which an agent is missed."
    )

    keep_backups: int = Field(default=7, ge=1, description="How many of the latest backups are kept.")
    keep_weekly_backups: int = Field(default=4, ge=0, description="For how many weeks one backup each is also kept.")
    keep_receipts_days: int = Field(
        default=30, ge=1, description="How long receipts are kept. The log keeps the facts."
    )
    keep_reports_days: int = Field(default=180, ge=1, description="How long dated files in reports/ are kept.")

    @field_validator("alert_command")
    @classmethod
    def _splits_into_words(cls, command: str) -> str:
        return command if shlex.split(command) else ""

    @field_validator("heartbeat_url")
    @classmethod
    def _heartbeat_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError("it must be an address that starts with https:// or http://")
        return url
