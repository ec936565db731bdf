"""What a page is given: memory, the request's fields, and the ways to reply."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar
from urllib.parse import urlencode

from jinja2 import Environment
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from custodian import clock
from custodian.domain.errors import CustodianError
from custodian.operations.declaring import Channel, Invocation, Value
from custodian.review.selection import waiting_count
from custodian.runtime.process import Runtime
from custodian.servers.web.editing import form_values
from custodian.servers.web.login import Login
from custodian.upkeep.report.rendering import environment

PAGE_SIZE = 50

M = TypeVar("M", bound=BaseModel)


@dataclass
class Site:
    """Lists are read through `runtime`. What needs the models or the writer goes through `read` and `act`."""

    runtime: Runtime
    read: Channel
    act: Channel
    # This was found by the last whole check that the health page ran.
    found_a_fault: bool = False

    @cached_property
    def login(self) -> Login:
        return Login(self.runtime.home)

    @cached_property
    def templates(self) -> Environment:
        templates = environment(self.runtime.settings.zone, "custodian.servers.web")
        templates.globals["url"] = url
        templates.filters["form_values"] = partial(form_values, zone=self.runtime.settings.zone)
        return templates


@dataclass(frozen=True)
class Visit:
    """`session` is empty until the owner has logged in."""

    site: Site
    request: Request
    session: str
    form: FormData

    @property
    def runtime(self) -> Runtime:
        return self.site.runtime

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    @property
    def query(self) -> dict[str, str]:
        """The fields that were not left blank."""
        return {name: value for name, value in self.request.query_params.items() if value}

    def field(self, name: str) -> str:
        return str(self.form.get(name, ""))

    def fields(self, name: str) -> list[str]:
        return [str(value) for value in self.form.getlist(name)]

    def asked(self, model: type[M], **instead: object) -> M:
        try:
            return model.model_validate({**self.query, **instead})
        except ValidationError as error:
            fault = error.errors()[0]
            raise CustodianError(f"{fault['loc'][0]}: {fault['msg']}. Correct the address.") from error

    def read(self, invocation: Invocation[Value, Any]) -> Value:
        return invocation.via(self.site.read).value

    def act(self, invocation: Invocation[Value, Any]) -> Value:
        return invocation.via(self.site.act).value

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        """Render a page inside the common frame, which says how much waits and what the decision named by `done` just
        did.
        """
        with self.runtime.reading() as reader:
            waiting = waiting_count(reader, self.runtime.settings)
            done = reader.decision(self.query["done"]) if "done" in self.query and status == 200 else None
        return self.bare(template, status, waiting=waiting, done=done, **values)

    def bare(self, template: str, status: int = 200, **values: object) -> Response:
        """Render a page without reading memory."""
        frame = {"path": self.request.url.path, "query": self.query, "now": clock.now(), "waiting": 0, "done": None}
        frame["token"] = self.site.login.form_token(self.session)
        return HTMLResponse(self.site.templates.get_template(f"{template}.html").render(frame | values), status)


def url(path: str, /, **fields: object) -> str:
    query = urlencode({name: value for name, value in fields.items() if value})
    return f"{path}?{query}" if query else path


def go(path: str, /, **fields: object) -> Response:
    return RedirectResponse(url(path, **fields), status_code=303)
