"""Change values in YAML text, and leave every other character as it was."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from scara_control.programs.attachments import flow


class UneditableError(Exception):
    """The change would cost a comment, or would change another value too."""


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def with_entry(text: str, section: str, name: str, values: Mapping[str, Any]) -> str:
    """Return ``text`` with ``values`` laid over the entry ``name`` of ``section``.

    Keys and entries that are new go last. A scalar is given as text.
    """
    wanted, edited = {section: {name: values}}, text if text.endswith("\n") else f"{text}\n"
    try:
        # Each edit moves what follows it, so the text is read again for the next.
        for _ in range(100):
            root: Any = yaml.compose(edited, yaml.BaseLoader)
            if not (edit := next(_edits(edited, root, wanted, 0), None)):
                break
            edited = edited[: edit.start] + edit.text + edited[edit.end :]
        if edit or _all_but(text, section, name) != _all_but(edited, section, name):
            raise UneditableError
    except yaml.YAMLError:
        raise UneditableError from None
    return edited


def _edits(text: str, node: yaml.Node, wanted: Any, depth: int) -> Iterator[_Edit]:
    start, end = node.start_mark.index, _end(node)
    if isinstance(wanted, Mapping) and isinstance(node, yaml.MappingNode):
        # The names of entries are the user's. The other keys are ours, in any letter case.
        found = {key.value if depth == 1 else key.value.lower(): (key, v) for key, v in node.value}
        for name, value in wanted.items():
            if name not in found:
                yield _insertion(text, node, name, value, depth)
            elif depth == 0 and not node.flow_style and found[name][1].value == "":
                key = found[name][0]
                yield _line_after(text, key.end_mark.index, key.start_mark.column + 2, value)
            else:
                yield from _edits(text, found[name][1], value, depth + 1)
    elif isinstance(node, yaml.SequenceNode) and _is_list_of(wanted, len(node.value)):
        for item, value in zip(node.value, wanted, strict=True):
            yield from _edits(text, item, value, depth + 1)
    elif node.value != wanted:
        if re.search(r"\s#", text[start:end]):
            raise UneditableError
        yield _Edit(start, end, " " * (text[start - 1] == ":") + _inline(wanted))


def _is_list_of(value: Any, length: int) -> bool:
    return isinstance(value, list) and len(value) == length


def _insertion(text: str, node: yaml.MappingNode, key: str, value: Any, depth: int) -> _Edit:
    if node.flow_style:
        at = _end(node.value[-1][1]) if node.value else node.end_mark.index - 1
        return _Edit(at, at, ", " * bool(node.value) + _pairs({key: value}))
    indent = node.value[0][0].start_mark.column
    if depth == 0:
        margin = " " * indent
        return _Edit(len(text), len(text), f"{margin}{key}:\n{margin}  {_pairs(value)}\n")
    return _line_after(text, _end(node), indent, {key: value})


def _line_after(text: str, index: int, indent: int, entry: Mapping[str, Any]) -> _Edit:
    at = text.index("\n", index)
    return _Edit(at, at, f"\n{' ' * indent}{_pairs(entry)}")


def _end(node: yaml.Node) -> int:
    """A block's own mark is at whatever comes next, which is past any comments."""
    if isinstance(node, yaml.ScalarNode) or getattr(node, "flow_style", False):
        return int(node.end_mark.index)
    last = node.value[-1]
    return max(map(_end, last)) if isinstance(last, tuple) else _end(last)


def _pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{_inline(key)}: {_inline(value)}" for key, value in values.items())


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{_pairs(value)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return str(value) if re.fullmatch(r"-?\w[\w.-]*", value) else flow(value)


def _all_but(text: str, section: str, name: str) -> dict[str, Any]:
    document = {key.lower(): value for key, value in yaml.load(text, yaml.BaseLoader).items()}
    others = dict(document.get(section) or {})
    others.pop(name, None)
    return document | {section: others}
