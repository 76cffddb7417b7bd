"""Who may reach the pendant: a page of its own, on this machine, that has the printed token."""

import hmac
import re
from urllib.parse import urlsplit

HOST = "127.0.0.1"


def refusal(token: str, path: str, host: str, origin: str | None) -> str:
    """Return why a request with this path and these headers is refused, or "" if it is not.

    The token is the first part of the path. A cookie would be sent to every port of the machine.
    """
    # Any other name was pointed at this machine by somebody else. A tunnel may change the port.
    if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host):
        return f"The pendant answers only at {HOST}."
    if origin not in (None, f"http://{host}"):
        return "The pendant answers only its own page."
    given = urlsplit(path).path.removeprefix("/").partition("/")[0]
    if not hmac.compare_digest(given.encode(), token.encode()):
        return "Open the whole address that `scara pendant` has printed."
    return ""
