"""Settings that are declared once, as dataclass fields, and serve both ROS nodes and offline runs.

A field's annotation is its type: ``bool``, ``str``, ``int``, ``float``, ``tuple[float, ...]``
or ``tuple[str, ...]``, with ``| None`` where it may stay unset.
"""

import dataclasses
import math
import numbers
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from experiment_io.errors import InputError
from experiment_io.text import user_path
from experiment_io.yaml_document import Entry, read_yaml

Settings = TypeVar("Settings")


def setting(
    default: Any,
    description: str,
    *,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    length: int | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a dataclass field. The bounds are inclusive and apply to each number of a list."""
    rules = {"description": description, "minimum": minimum, "maximum": maximum, "length": length}
    return dataclasses.field(default=default, metadata=rules | {"choices": choices})


@dataclass(frozen=True)
class Declaration:
    """One setting's name, type, default, description and valid values."""

    name: str
    kind: type
    default: Any
    description: str
    minimum: float
    maximum: float
    length: int | None
    choices: tuple[str, ...]

    @property
    def constraint(self) -> str:
        """The valid values, in words."""
        if self.kind is bool:
            return "true or false"
        if self.kind is str:
            return " or ".join(f"'{choice}'" for choice in self.choices) or "text"
        if self.kind is list:
            return "a list of names"
        one = "a whole number" if self.kind is int else "a number"
        what = f"a list of {self.length} numbers" if self.length else one
        if math.isfinite(self.maximum):
            return f"{what} from {self.minimum:g} to {self.maximum:g}"
        return f"{what} of at least {self.minimum:g}" if math.isfinite(self.minimum) else what

    def validate(self, value: Any, place: str) -> Any:
        """Return ``value`` as the declared type, or raise an error that names ``place``."""
        if value is None:
            return self.default
        if hasattr(value, "tolist"):
            # NumPy's arrays and numbers.
            value = value.tolist()
        if self.kind is tuple:
            is_list = isinstance(value, Sequence) and len(value) == self.length
            if is_list and all(map(self._is_valid_number, value)):
                return tuple(map(float, value))
        elif self.kind in (int, float):
            if self._is_valid_number(value) and self.kind(value) == value:
                return self.kind(value)
        elif self.kind is list:
            if isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
                return tuple(value)
        elif isinstance(value, self.kind) and (not self.choices or value in self.choices):
            return value
        raise InputError(place, f"{self.name} must be {self.constraint}, but is {value!r}")

    def read(self, entry: Entry) -> Any:
        """Return the validated value of a YAML entry."""
        value: Any
        if self.kind is tuple:
            value = [item.number() for item in entry.items()]
        elif self.kind is list:
            value = [item.text() for item in entry.items()]
        elif self.kind in (int, float):
            value = entry.number()
        elif self.kind is bool:
            value = {"true": True, "false": False}.get(entry.text().lower(), entry.text())
        else:
            value = entry.text()
        return self.validate(value, entry.place)

    def _is_valid_number(self, value: Any) -> bool:
        return _is_number(value) and self.minimum <= value <= self.maximum


def check_number(value: Any, place: str, minimum: float, maximum: float) -> float:
    """Return an argument that is no setting as a float, or refuse it."""
    if not (_is_number(value) and minimum <= value <= maximum):
        raise InputError(place, f"must be from {minimum:g} to {maximum:g}, but is {value!r}")
    return float(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def declarations(settings_class: Any) -> list[Declaration]:
    """Return the declarations of those fields of a dataclass that were made by `setting`."""
    hints = typing.get_type_hints(settings_class)
    return [
        Declaration(field.name, _kind(hints[field.name]), field.default, **field.metadata)
        for field in dataclasses.fields(settings_class)
        if field.metadata
    ]


def build_settings(
    settings_class: type[Settings], values: Mapping[str, Any], place: str
) -> Settings:
    """Validate ``values`` and fill in the defaults."""
    declared = declarations(settings_class)
    return settings_class(**{d.name: d.validate(values.get(d.name), place) for d in declared})


def read_settings(defaults: Settings, entry: Entry) -> Settings:
    """Return ``defaults`` with the values of a YAML mapping laid over them."""
    declared = {d.name: d for d in declarations(type(defaults))}
    values = {name: declared[name].read(item) for name, item in entry.mapping(declared).items()}
    return dataclasses.replace(defaults, **values)  # type: ignore[type-var]


def read_parameter_files(
    defaults: Settings, sections: Mapping[str, str | tuple[str, ...]], *files: Path | str | None
) -> Settings:
    """Lay ROS parameter files over ``defaults``, a dataclass whose fields are settings.

    ``sections`` gives the field, or fields, that each node pattern, such as ``/**/plant``, fills.
    """
    groups = dict(vars(defaults))
    for file in filter(None, files):
        for node, section in read_yaml(user_path(file)).mapping(sections).items():
            (values,) = section.mapping(["ros__parameters"], ["ros__parameters"]).values()
            names = sections[node]
            names = (names,) if isinstance(names, str) else names
            owners = {d.name: (n, d) for n in names for d in declarations(type(groups[n]))}
            for key, item in values.mapping(owners).items():
                name, declared = owners[key]
                groups[name] = dataclasses.replace(groups[name], **{key: declared.read(item)})
    return type(defaults)(**groups)


def _kind(hint: Any) -> type:
    arguments = typing.get_args(hint)
    if type(None) in arguments:
        hint = arguments[0]
    if hint == tuple[str, ...]:
        return list
    return typing.cast(type, typing.get_origin(hint) or hint)
