"""Request bodies that may come as JSON or as a form with files, read into one pydantic model."""

import json
from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_origin

import anyio
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from framescout.errors import InvalidRequestError
from framescout.intake import cues_of
from framescout.subtitles.cues import Cue
from framescout.web.guard import is_upload
from framescout.web.problems import invalid

Fields = TypeVar("Fields", bound=BaseModel)

_JSON_FIELDS = ("metadata", "filter")
# A form's fields, and the start of each of its files, are held in memory.
_FORM_LIMITS = {"max_files": 8, "max_fields": 64, "max_part_size": 256 * 1024}


@dataclass(frozen=True)
class Body(Generic[Fields]):
    fields: Fields
    files: dict[str, UploadFile]

    def cues(self, offset_s: float = 0) -> list[Cue] | None:
        """The cues of the part named `subtitles`, if there is one."""
        part = self.files.get("subtitles")
        if offset_s and not part:
            raise InvalidRequestError("`subtitle_offset_s` goes with a `subtitles` file. Send it too.")
        return cues_of(part.file, part.filename, offset_s) if part else None


@asynccontextmanager
async def read_body(request: Request, model: type[Fields], *file_names: str) -> AsyncIterator[Body[Fields]]:
    """JSON is JSON whatever its Content-Type, since `curl -d` calls everything a form."""
    try:
        yield await _parsed(request, model, file_names)
    finally:
        with anyio.CancelScope(shield=True):  # after a hang-up too
            await request.close()


async def _parsed(request: Request, model: type[Fields], file_names: tuple[str, ...]) -> Body[Fields]:
    text = b"" if is_upload(request) else (await request.body()).removeprefix(BOM_UTF8).lstrip()
    try:
        if text.startswith((b"{", b"[")):
            return Body(model.model_validate_json(text), {})
        return _from_form(await request.form(**_FORM_LIMITS), model, file_names)
    except ValidationError as error:
        raise invalid(error.errors()) from error


def documented(model: type[BaseModel], *file_names: str, needs_file: bool = False) -> dict[str, Any]:
    """The OpenAPI description of what `read_body` takes, with the `examples` of the model's schema."""
    schema = _inlined(model.model_json_schema())
    content = {} if needs_file else {"application/json": {"schema": schema}}
    if files := {name: {"type": "string", "format": "binary"} for name in file_names}:
        content["multipart/form-data"] = {"schema": {**schema, "properties": schema["properties"] | files}}
    return {"requestBody": {"required": True, "content": content}}


def _inlined(schema: dict[str, Any]) -> Any:
    """The schema without references to its own definitions, which an OpenAPI document could not follow."""
    definitions = schema.pop("$defs", {})

    def resolve(node: dict[str, Any]) -> Any:
        return definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node

    return json.loads(json.dumps(schema), object_hook=resolve)


def _from_form(form: FormData, model: type[Fields], file_names: tuple[str, ...]) -> Body[Fields]:
    fields: dict[str, object] = {}
    files: dict[str, UploadFile] = {}
    for name in form:
        # A browser sends the inputs that were left empty too.
        values = [v for v in form.getlist(name) if (v if isinstance(v, str) else v.filename or v.size)]
        if not values:
            continue
        kind = get_origin(model.model_fields[name].annotation) if name in model.model_fields else None
        if len(values) > 1 and kind is not list:
            raise InvalidRequestError(
                f"`{name}` was sent {len(values)} times. Send it once for each request."
            )
        value = values[0]
        if isinstance(value, UploadFile) != (name in file_names):
            form_name = f"a file (curl -F {name}=@path)" if name in file_names else "text, if at all"
            raise InvalidRequestError(f"`{name}` must be sent as {form_name}.")
        if isinstance(value, UploadFile):
            files[name] = value
        elif name in _JSON_FIELDS or (kind is list and len(values) == 1 and value.lstrip().startswith("[")):
            fields[name] = value
            with suppress(ValueError, RecursionError):  # validation then says what it should have been
                fields[name] = json.loads(value)
        else:
            fields[name] = values if kind is list else value
    return Body(model.model_validate(fields), files)
