"""Lists or calls the functions of a skill's Python file. It runs in the sandbox; `mod.rs` has the protocol."""

import asyncio
import dataclasses
import enum
import importlib.machinery
import importlib.util
import inspect
import json
import os
import pathlib
import re
import sys
import traceback
import types
import typing
from collections import abc
from typing import Any

type Function = abc.Callable[..., Any]
type Schema = dict[str, Any]

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
LISTS = (list, tuple, set, frozenset, abc.Sequence, abc.Iterable, abc.Collection)
MAX_DEPTH = 12
# Where the Google, NumPy and Sphinx styles start to describe parameters, and where they go on to something else.
PARAMETERS = r"(?:Args|Arguments|Parameters)(?::|\n-{3,})$|:(?:param|type) "
OTHER_SECTION = r"(?:Returns?|Yields?|Raises|Examples?|Notes?)(?::|\n-{3,})|:(?:returns?|rtype|raises)\b"


class Unfit(Exception):
    """A function cannot be a tool as it is written."""


def load(path: str) -> dict[str, Function]:
    sys.path.insert(0, os.path.dirname(path))
    sys.path.append(os.environ["SKILL_DIR"])
    loader = importlib.machinery.SourceFileLoader(pathlib.PurePath(path).stem, path)
    spec = importlib.util.spec_from_file_location(loader.name, path, loader=loader)
    assert spec
    sys.modules[loader.name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == loader.name]
    named = {name: getattr(module, name) for name in getattr(module, "__all__", own) if not name.startswith("_")}
    return {name: value for name, value in named.items() if inspect.isfunction(inspect.unwrap(value))}


def read_docstring(function: Function) -> tuple[str, dict[str, tuple[str, str]]]:
    """The description, and each documented parameter's type and words."""
    text = inspect.getdoc(function) or ""
    summary = re.split(f"(?m)^(?:{PARAMETERS}|{OTHER_SECTION})", text)[0]
    start = re.search(f"(?m)^(?:{PARAMETERS})", text)
    section = re.split(f"(?m)^(?:{OTHER_SECTION})", text[start.start() :])[0] if start else ""
    documented = {}
    for name in inspect.signature(function).parameters:
        words = r"(?P<words>.*(?:\n+(?P=indent) +\S.*)*)"
        styles = (
            rf"(?P<indent>):param (?:(?P<type>[^:\n]+) )?{name}:{words}",
            rf"(?P<indent>){name} : (?P<type>.+){words}",
            rf"(?P<indent> *){name}(?: \((?P<type>.+?)\))?:{words}",
        )
        if found := next(filter(None, (re.search(f"(?m)^{style}", section) for style in styles)), None):
            apart = re.search(f"(?m)^:type {name}:(.+)", text)
            kind = (apart[1] if apart else found["type"] or "").strip().removesuffix(", optional")
            documented[name] = kind, " ".join(found["words"].split())
    return "\n".join(" ".join(paragraph.split()) for paragraph in summary.strip().split("\n\n")), documented


def parameters_of(function: Function) -> dict[str, tuple[Any, inspect.Parameter, str]]:
    """Each parameter's type, from its annotation, the docstring or its default, in that order; and its words."""
    hints, documented = typing.get_type_hints(function, include_extras=True), read_docstring(function)[1]
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        written, words = documented.get(name, ("", ""))
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise Unfit(f"`{name}` must be a parameter that can be passed by its name")
        if name in hints:
            kind = hints[name]
        elif written:
            try:
                kind = eval(written, vars(typing) | inspect.unwrap(function).__globals__)
            except Exception:
                raise Unfit(f"`{written}`, the documented type of `{name}`, is not a Python type") from None
        elif parameter.default is not None and type(parameter.default) in SCALARS:
            kind = type(parameter.default)
        else:
            raise Unfit(f"`{name}` needs a type, as in `{name}: str`")
        found[name] = kind, parameter, words
    return found


def bare(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    """A type's class and its arguments, whatever alias or annotation wraps it."""
    if isinstance(kind, typing.TypeAliasType):
        return bare(kind.__value__)
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Annotated, typing.Required, typing.NotRequired):
        return bare(arguments[0])
    return origin or (type(None) if kind is None else kind), arguments


def derives(kind: Any, base: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, base)


def record_schema(properties: dict[str, Schema], required: abc.Iterable[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def schema_of(annotation: Any, depth: int = 0) -> Schema:
    if depth > MAX_DEPTH:
        raise Unfit(f"the type `{inspect.formatannotation(annotation)}` holds itself, or is nested too deeply")
    words = [{"description": note} for note in getattr(annotation, "__metadata__", ()) if isinstance(note, str)]
    return shape_of(annotation, depth + 1) | (words[0] if words else {})


def shape_of(annotation: Any, depth: int) -> Schema:
    kind, arguments = bare(annotation)
    if kind is Any or kind is object:
        return {}
    if kind in SCALARS or derives(kind, pathlib.PurePath):
        return {"type": SCALARS.get(kind, "string")}
    if kind is typing.Literal or derives(kind, enum.Enum):
        values = [plain(value) if isinstance(value, enum.Enum) else value for value in arguments or kind]
        names = {SCALARS.get(type(value)) for value in values}
        return ({"type": names.pop()} if len(names) == 1 and None not in names else {}) | {"enum": values}
    if kind is types.UnionType:
        return {"anyOf": [schema_of(branch, depth) for branch in arguments]}
    if kind in LISTS and (len(arguments) < 2 or arguments[1] is ...):
        return {"type": "array", "items": schema_of(arguments[0], depth) if arguments else {}}
    if kind in (dict, abc.Mapping) and (not arguments or arguments[0] is str):
        return {"type": "object"} | ({"additionalProperties": schema_of(arguments[1], depth)} if arguments else {})
    if typing.is_typeddict(kind) or dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind, include_extras=True)
        if dataclasses.is_dataclass(kind):
            fields, missing = dataclasses.fields(kind), dataclasses.MISSING
            needed = {field.name: field.default is missing and field.default_factory is missing for field in fields}
        else:
            # With postponed annotations, the class itself does not know of these two marks.
            marks: dict[Any, bool] = {typing.Required: True, typing.NotRequired: False}
            needed = {name: marks.get(typing.get_origin(hints[name]), name in kind.__required_keys__) for name in hints}
        return record_schema({name: schema_of(hints[name], depth) for name in needed}, filter(needed.get, needed))
    raise Unfit(f"the type `{inspect.formatannotation(annotation)}` has no form in JSON")


def describe(name: str, function: Function) -> Schema:
    try:
        if not (description := read_docstring(function)[0]):
            raise Unfit("it needs a docstring, which is what the model reads; if it is no tool, start its name with _")
        properties, required = {}, []
        for argument, (kind, parameter, words) in parameters_of(function).items():
            properties[argument] = schema_of(kind) | ({"description": words} if words else {})
            if parameter.default is parameter.empty:
                required.append(argument)
            elif parameter.default is not None and type(parameter.default) in SCALARS:
                properties[argument]["default"] = parameter.default
    except (Unfit, NameError) as cause:
        raise Unfit(f"`{name}` cannot be a tool: {cause}") from None
    try:
        output = schema_of(typing.get_type_hints(function, include_extras=True).get("return", Any))
    except Unfit:
        # What it returns may still be JSON, such as a tuple.
        output = {}
    schemas = {"input_schema": record_schema(properties, required), "output_schema": output}
    return {"name": name, "description": description} | schemas


def converted(value: Any, annotation: Any) -> Any:
    """An argument, which the host has checked against the schema, as the type that the function declares."""
    kind, arguments = bare(annotation)
    if kind is types.UnionType:
        return converted(value, next((branch for branch in arguments if suits(value, schema_of(branch))), Any))
    if value is None:
        return None
    if kind in (int, float) or derives(kind, enum.Enum) or derives(kind, pathlib.PurePath):
        return kind(value)
    if kind in LISTS:
        items = [converted(item, arguments[0] if arguments else Any) for item in value]
        return kind(items) if kind in (tuple, set, frozenset) else items
    if typing.is_typeddict(kind) or dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        return typing.cast(Any, kind)(**{name: converted(item, hints[name]) for name, item in value.items()})
    if kind in (dict, abc.Mapping) and arguments:
        return {name: converted(item, arguments[1]) for name, item in value.items()}
    return value


def suits(value: Any, schema: Schema) -> bool:
    """Enough of a check to tell the branches of a union apart."""
    name = (SCALARS | {list: "array", dict: "object"})[type(value)]
    if schema.get("type", name) not in (name, "number" if name == "integer" else name):
        return False
    if "properties" in schema:
        return set(schema["required"]) <= set(value) <= set(schema["properties"])
    return value in schema.get("enum", [value])


def plain(value: Any) -> Any:
    """What JSON can hold of a value that it has no type for."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, pathlib.PurePath):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, abc.Mapping):
        return dict(value)
    if isinstance(value, abc.Iterable) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    raise Unfit(f"its result holds a value of type {type(value).__name__}, which has no form in JSON")


def answer(path: str, name: str | None = None, arguments: str = "{}") -> Any:
    functions = load(path)
    if name is None:
        return [describe(name, function) for name, function in functions.items()]
    parameters = parameters_of(functions[name])
    given = {key: converted(value, parameters[key][0]) for key, value in json.loads(arguments).items()}
    result = functions[name](**given)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def main(mark: str, *request: str) -> None:
    output = sys.stdout
    del sys.argv[1:]
    try:
        line = json.dumps({"result": answer(*request)}, default=plain, allow_nan=False, ensure_ascii=False)
    except Unfit as cause:
        line = json.dumps({"failed": str(cause)}, ensure_ascii=False)
    except (Exception, SystemExit) as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename.startswith("<"):
            trace = trace.tb_next
        # Formatting makes Python look for a file `<unknown>`, which in the workspace would count as a denial.
        os.chdir(os.environ.get("SKILL_DIR", "."))
        traceback.print_exception(error.with_traceback(trace))
        line = json.dumps({"failed": f"{type(error).__name__}: {error}"}, ensure_ascii=False)
    output.flush()
    output.buffer.write(f"{mark}{line}\n".encode(errors="replace"))


main(*sys.argv[1:])
