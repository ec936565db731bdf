"""Settings: config.toml, overridden by CUSTODIAN_<KEY>. Each area declares its own; the names are flat."""

import difflib
import textwrap
import tomllib
from datetime import tzinfo
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_core import to_jsonable_python
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from custodian.config.agents import AgentsSettings
from custodian.config.capture import CaptureSettings
from custodian.config.home import Home
from custodian.config.llm import LlmSettings
from custodian.config.owner import OwnerSettings
from custodian.config.recall import RecallSettings
from custodian.config.review import ReviewSettings
from custodian.config.upkeep import UpkeepSettings
from custodian.config.views import ViewsSettings
from custodian.domain.errors import CustodianError
from custodian.domain.policy import Approval
from custodian.files import write_atomically
from custodian.text.decode import decode

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


class CoreSettings(BaseModel):
    approval: Approval = Field(
        default="sensitive",
        description="Which replacements and retractions wait for you: sensitive (people and rules), all or none.",
    )
    timezone: str = Field(default="", description="Your time zone, such as Europe/Berlin. Empty: this machine's.")
    device: str = Field(default="auto", description="Where models run: auto (CUDA, else the CPU), or a name.")
    embedder: str = Field(
        default=DEFAULT_EMBEDDER, description="A model's name or folder. After a change, run `custodian reindex`."
    )
    reranker: str = Field(default="cross-encoder/ms-marco-MiniLM-L6-v2", description="A model's name or folder.")
    judge: str = Field(
        default="cross-encoder/nli-deberta-v3-xsmall",
        description="The model that the shipped adapter was trained on, or a folder with a copy of it.",
    )
    careful_judge: str = Field(
        default="cross-encoder/nli-deberta-v3-base",
        description="Likewise for the larger model, which reads a pair before anything is merged or replaced.",
    )
    reading_model: str = Field(
        default=DEFAULT_EMBEDDER,
        description="Likewise for the model that reads each statement. The embedder's folder is used if it fits.",
    )
    monthly_decay: float = Field(
        default=0.95, gt=0, le=1, description="The share of confidence left after a month without mention or use."
    )
    incomplete_file_seconds: float = Field(
        default=180, ge=0, description="How long an inbox file may stay cut off and unchanged before it is rejected."
    )

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, OSError) as error:
            raise ValueError(f"{name!r} is not a time zone name like Europe/Berlin") from error


class Settings(
    BaseSettings,
    ReviewSettings,
    CaptureSettings,
    AgentsSettings,
    ViewsSettings,
    UpkeepSettings,
    LlmSettings,
    RecallSettings,
    CoreSettings,
    OwnerSettings,
):
    model_config = SettingsConfigDict(env_prefix="CUSTODIAN_", extra="forbid")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @cached_property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else _local_zone()


def _local_zone() -> tzinfo:
    from tzlocal import get_localzone

    try:
        return get_localzone()
    except (KeyError, ValueError, OSError):
        # TZ may hold a rule in place of a name, such as CET-1CEST,M3.5.0,M10.5.0/3. The C library can follow that.
        from dateutil.tz import tzlocal

        zone: tzinfo = tzlocal()
        return zone


def load_settings(home: Home) -> Settings:
    try:
        written = tomllib.loads(decode(home.config.read_bytes())) if home.config.exists() else {}
        return Settings(**written)
    except ValidationError as error:
        faults = " ".join(_explain(fault) for fault in error.errors())
        raise CustodianError(f"{home.config}, or a CUSTODIAN_ variable: {faults}") from error
    except SettingsError as error:
        raise CustodianError(f"A CUSTODIAN_ variable cannot be read: {error}. Write lists as JSON.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise CustodianError(f"{home.config} is not valid TOML in UTF-8: {error}. Correct the file.") from error


def _explain(fault: Any) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return ": ".join(filter(None, [name, f"{fault['msg'].removeprefix('Value error, ')}."]))
    close = difflib.get_close_matches(name, Settings.model_fields, n=1)
    return f"{name} is not a setting. " + (f"Did you mean {close[0]}?" if close else "Remove it.")


def default_config() -> str:
    """Return a config.toml that explains every setting and changes none."""
    import tomlkit

    blocks = ["# Custodian's settings, each at its default. CUSTODIAN_<KEY> overrides one. Restart after a change."]
    for name, field in Settings.model_fields.items():
        default = to_jsonable_python(field.get_default(call_default_factory=True))
        shown = "{}" if default == {} else "..." if default is None else tomlkit.item(default).as_string()
        lines = [*textwrap.wrap(field.description or "", 100), f"{name} = {shown}"]
        blocks.append("\n".join(f"# {line}" for line in lines))
    return "\n\n".join(blocks) + "\n"


def save_settings(home: Home, **values: object) -> None:
    """Change settings in config.toml, keeping the owner's comments."""
    import tomlkit

    document = tomlkit.parse(decode(home.config.read_bytes()) if home.config.exists() else "")
    for name, value in values.items():
        if isinstance(value, dict):
            # Under a [table], every setting that the owner adds at the end of the file would belong to it.
            document.pop(name, None)
            inline = tomlkit.inline_table()
            inline.update(value)
            document[name] = inline
        else:
            document[name] = value
    write_atomically(home.config, tomlkit.dumps(document))
