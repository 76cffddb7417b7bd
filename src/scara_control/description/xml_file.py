"""XML with the line of each element, and with bounds on its size."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from experiment_io.errors import InputError

MAX_ELEMENTS, MAX_DEPTH = 200_000, 32


def parse_xml(text: str, source: str) -> tuple[Element, dict[Element, str]]:
    """Return the root element, and each element's file and line."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    places: dict[Element, str] = {}
    body = text.lstrip()
    skipped, depth = text.count("\n", 0, len(text) - len(body)), 0

    def here() -> str:
        return f"{source}, line {parser.CurrentLineNumber + skipped}"

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH or len(places) >= MAX_ELEMENTS:
            limits = f"{MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep"
            raise InputError(here(), f"the XML is beyond the limit of {limits}")
        places[builder.start(tag, attributes)] = here()

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(*_: object) -> None:
        raise InputError(here(), "XML entities are not read, because they can expand without bound")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        raise InputError(here(), f"not valid XML: {expat.ErrorString(error.code)}") from None
    return builder.close(), places
