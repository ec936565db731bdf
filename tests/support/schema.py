"""Writes the files that are generated from the code: python -m tests.support.schema"""

import asyncio
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from pydantic_core import to_json

from custodian.config.settings import Settings
from custodian.domain.receipt import Receipt
from custodian.domain.submission import Submission
from custodian.servers.mcp.server import build
from custodian.store.database import open_for_writing
from custodian.store.migrations import FORMAT

ROOT = Path(__file__).parents[2]
SETTINGS_HEADING = "## Settings\n"


def generated():
    """The content of each file, by its path."""
    with tempfile.TemporaryDirectory() as folder, open_for_writing(Path(folder) / "new.db") as db:
        files = {ROOT / f"schema/format-{FORMAT}.sql": f"{db.schema}\n"}
    for model in (Submission, Receipt):
        files[ROOT / f"schema/{model.__name__.lower()}.json"] = json.dumps(model.model_json_schema(), indent=2) + "\n"
    files[ROOT / "schema/mcp.json"] = json.dumps(asyncio.run(_mcp_catalog()), indent=2) + "\n"
    page = ROOT / "docs/configuration.md"
    return {**files, page: page.read_text().partition(SETTINGS_HEADING)[0] + SETTINGS_HEADING + _settings()}


async def _mcp_catalog():
    server = build(lambda _: None)
    lists = {
        "tools": await server.list_tools(),
        "resources": await server.list_resources(),
        "resourceTemplates": await server.list_resource_templates(),
        "prompts": await server.list_prompts(),
    }
    as_sent = {"mode": "json", "by_alias": True, "exclude_none": True}
    listed = {name: [item.model_dump(**as_sent) for item in items] for name, items in lists.items()}
    return {"version": version("custodian-memory"), **listed}


def _settings():
    rows = ["", "| setting | default | meaning |", "|---|---|---|"]
    for name, field in Settings.model_fields.items():
        default = to_json(field.get_default(call_default_factory=True)).decode()
        rows.append(f"| `{name}` | `{default}` | {field.description} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content)
