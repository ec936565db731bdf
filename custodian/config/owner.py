"""Settings that say who the owner is."""

from pydantic import BaseModel, Field


class OwnerSettings(BaseModel):
    owner_name: str = Field(default="", description="Your name. Empty: the one that an imported USER.md gives.")
    owner_aliases: list[str] = Field(default=[], description="Other names by which agents and notes call you.")
