"""What stands between any request and the case: the token, the Host and the Origin. It also sets the policies."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICIES = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
        "trusted-types 'none'"
    ),
    "Cache-Control": "no-store",  # or the browser would keep evidence on its own disk
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
REFUSAL = "Open the whole address that `earwitness workbench` printed. It is new each time that the workbench starts."


class Guard:
    """Lets through only what lies under `/<token>/`.

    The token is in the path and not in a cookie, which a browser would send to every other port of this machine too.
    A browser that we start gets a `ticket` in its place, good for one visit, since others can read its command line.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._hosts |= {"127.0.0.1", "localhost"} if port == 80 else set()
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policies(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in POLICIES.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._turned_away(scope) or self._app)({**scope, "root_path": f"/{self.token}"}, receive, with_policies)

    def _turned_away(self, scope: Scope) -> Response | None:
        headers, (key, slash, _) = Headers(scope=scope), scope["path"][1:].partition("/")
        host = headers.get("host")
        if host in self._hosts and headers.get("origin", f"http://{host}") == f"http://{host}":
            if _same(key, self.ticket):
                self.ticket = secrets.token_urlsafe(24)
                return RedirectResponse(f"/{self.token}/")
            if _same(key, self.token):
                return None if slash else RedirectResponse(f"/{self.token}/")
        return PlainTextResponse(REFUSAL, 403)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
