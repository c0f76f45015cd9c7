"""What the server refuses before it reads a request."""

import contextlib
import hashlib
import ipaddress
import secrets
import socket
from collections.abc import Mapping
from urllib.parse import urlsplit

from zero.records.sgf import MAX_BYTES

MAX_REQUEST_BYTES = 8 * MAX_BYTES  # A record grows as JSON, and with its review.

# The page may load nothing from elsewhere, and no other page may frame it.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def new_token(address: str) -> str | None:
    """What a visitor must show to a server on this address, unless only this machine reaches it."""
    return None if ipaddress.ip_address(address).is_loopback else secrets.token_urlsafe(24)


def cookie_name(token: str) -> str:
    """Servers on one machine share a browser's cookies, so each takes a name of its own."""
    return f"zero-{hashlib.sha256(token.encode()).hexdigest()[:8]}"


def is_token(shown: str, token: str) -> bool:
    return secrets.compare_digest(shown.encode(errors="replace"), token.encode())


def refusal(headers: Mapping[str, str], listening_on: str) -> tuple[int, str] | None:
    """A status and its cause. Any port will do, since an ssh tunnel may change it."""
    host = headers.get("host", "")
    if not _is_ours(host, listening_on):
        return 403, "this server doesn't answer to that name; see --host"
    if headers.get("origin", f"http://{host}").partition("://")[2] != host:
        return 403, "this server answers only its own page"
    if "transfer-encoding" in headers:
        return 411, "a request must state its length"
    if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return 413, f"that is over the limit of {MAX_REQUEST_BYTES:,} bytes"
    return None


def _is_ours(host: str, listening_on: str) -> bool:
    """Another site can point a name of its own at this machine, but can't claim an address."""
    with contextlib.suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        is_open = listening_on in ("0.0.0.0", "::")
        names = ["localhost", listening_on.lower(), *[socket.gethostname().lower()] * is_open]
        return name in names or ipaddress.ip_address(name).is_loopback or is_open
    return False
