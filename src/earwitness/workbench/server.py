"""Serving a folder's workbench, to this machine alone."""

import asyncio
import socket
import sys
from contextlib import suppress

import uvicorn

from earwitness.base.errors import EarwitnessError
from earwitness.base.types import PathLike
from earwitness.workbench.bench import Bench
from earwitness.workbench.folder import Folder
from earwitness.workbench.guard import Guard
from earwitness.workbench.routes import application

SWITCH_INTERVAL_S = 0.0005  # Python's own 5 ms would be waited at each step of a picture while an analysis runs


class Server(uvicorn.Server):
    """Listens from the start, so `address` can be opened at once. `ticket_address` leads to it, but only once."""

    def __init__(self, folder: PathLike, port: int = 0) -> None:
        confined = Folder(folder)
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise EarwitnessError(f"port {port} cannot be used; leave --port out, and a free one is taken") from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._bench, port = Bench(confined), self._socket.getsockname()[1]
        guard = Guard(application(self._bench), port)
        self.address, self.ticket_address = (f"http://127.0.0.1:{port}/{key}/" for key in (guard.token, guard.ticket))
        quiet = {"log_level": "error", "access_log": False, "server_header": False, "proxy_headers": False}
        super().__init__(uvicorn.Config(guard, ws="none", lifespan="off", timeout_graceful_shutdown=5, **quiet))  # type: ignore[arg-type]

    def serve_until_stopped(self) -> None:
        """Serve until an interrupt, or until `should_exit` is set."""
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        with suppress(KeyboardInterrupt):
            self.run([self._socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await asyncio.to_thread(self._bench.close)
        await super().shutdown(sockets)
