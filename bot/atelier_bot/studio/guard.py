"""Keeps other sites out. The studio has no password, and any page in the browser can send requests to loopback."""

import re

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

# Any port will do, as an SSH tunnel may change it. A site that rebinds its name to loopback still sends that name.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or an erased picture would live on in the browser's cache
}


@web.middleware
async def refuse_other_sites(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not _is_own(request):
        raise web.HTTPForbidden(text="The studio answers only its own page. Type its address into the address bar.")
    return await handler(request)


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _is_own(request: web.Request) -> bool:
    headers = request.headers
    host = headers.get(hdrs.HOST, "").lower()
    own_origin = f"http://{host}"
    # A browser names the origin of every POST and WebSocket, but not of a link or an embedded picture.
    may_omit_origin = request.method == hdrs.METH_GET and hdrs.UPGRADE not in headers
    return (
        OWN_HOST.fullmatch(host) is not None
        and headers.get(hdrs.ORIGIN, own_origin if may_omit_origin else None) == own_origin
        and headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        and headers.get(hdrs.REFERER, f"{own_origin}/").startswith(f"{own_origin}/")
    )
