"""The addresses that the page calls. A refusal is an answer like any other, `{"refusal": ...}`, for the page to show.

Only what the page itself never asks for gets an error status: a path outside the folder, or too large an upload.
"""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.workbench import upload
from earwitness.workbench.bench import Bench
from earwitness.workbench.folder import OutsideError
from earwitness.workbench.tasks import explained

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
QUESTIONS = {"state", "result", "listing", "cases", "place"}
COMMANDS = {"open", "new", "example", "edit", "undo", "redo", "add", "cancel", "forget", "focus"}
COMMANDS |= {"compare", "report", "enrol", "search"}
"""Methods of `Bench`. A command is answered with the state that it leaves."""
MOST_REQUEST_BYTES = 8 << 20
REPORT_POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'; sandbox allow-modals"

Handler = Callable[[Request], Awaitable[Response]]


def application(bench: Bench) -> Starlette:
    """Put a workbench behind its addresses."""
    files = {each.relative_to(STATIC).as_posix(): each for each in STATIC.rglob("*") if each.suffix in MEDIA_TYPES}

    async def page(request: Request) -> Response:
        file = files.get(request.path_params["name"] or "index.html")
        return Response(file.read_bytes(), media_type=MEDIA_TYPES[file.suffix]) if file else Response(status_code=404)

    async def call(request: Request) -> Response:
        name, arguments = request.path_params["name"], await _arguments(request)
        if name not in QUESTIONS | COMMANDS:
            return Response(status_code=404)

        def answered() -> Response:
            answer = getattr(bench, name)(**arguments)
            return _json({"answer": answer} if name in QUESTIONS else {"state": bench.state()})

        return await run_in_threadpool(answered)

    async def audio(request: Request) -> Response:
        def answered(file: str, track: int, format: str | None, **arguments: Any) -> Response:
            opened = bench.tracks.get(bench.folder.path(file), file, track, format)
            about, content = (opened.picture if request.url.path.endswith("picture") else opened.sound)(**arguments)
            return Response(content, headers={"About": json.dumps(about)}, media_type="application/octet-stream")

        return await run_in_threadpool(answered, **await _arguments(request))

    async def store(request: Request) -> Response:
        query, size = request.query_params, int(request.headers.get("content-length", 0))
        modified_s = float(query["modified_s"]) if "modified_s" in query else None
        path = await upload.receive(
            bench.folder, query["into"], query["name"], request.stream(), size=size, modified_s=modified_s
        )
        return _json({"answer": bench.folder.name(path)})

    async def report(request: Request) -> Response:
        policy = {"Content-Security-Policy": f"{REPORT_POLICY}; frame-ancestors 'none'"}
        return FileResponse(bench.report_file(), headers=policy, media_type="text/html")

    def refusing(handler: Handler) -> Handler:
        async def handle(request: Request) -> Response:
            try:
                return await handler(request)
            except ClientDisconnect:
                return Response(status_code=400)
            except Exception as error:
                statuses = ((OutsideError, 403), (upload.TooLargeError, 413), (EarwitnessError | OSError, 200))
                status = next((status for kind, status in statuses if isinstance(error, kind)), 400)
                return _json({"refusal": bench.folder.plain(explained(error))}, status)

        return handle

    routes = [("/picture", audio, "POST"), ("/sound", audio, "POST"), ("/upload", store, "PUT")]
    routes += [("/api/{name}", call, "POST"), ("/report", report, "GET"), ("/{name:path}", page, "GET")]
    return Starlette(routes=[Route(path, refusing(handler), methods=[method]) for path, handler, method in routes])


async def _arguments(request: Request) -> dict[str, Any]:
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_REQUEST_BYTES:
            raise upload.TooLargeError(f"a request may have {MOST_REQUEST_BYTES >> 20} MB at most")
    if not isinstance(arguments := json.loads(body), dict):
        raise UsageError("a request must be a JSON object")
    return arguments


def _json(content: object, status: int = 200) -> Response:
    """Starlette's own cannot write a file name that is not valid Unicode."""
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")
