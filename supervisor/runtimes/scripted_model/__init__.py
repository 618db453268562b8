"""A model on loopback that says what it is told to. It speaks enough of three APIs for the real agent CLIs."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from supervisor.runtimes.scripted_model import anthropic, gemini, responses
from supervisor.runtimes.scripted_model.exchange import Reply, Request, Response


class Handler(BaseHTTPRequestHandler):
    server: "Server"

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "/models/" in self.path:
            read = gemini.read
            respond = gemini.respond
        elif self.path.endswith("/responses"):
            read = responses.read
            respond = responses.respond
        else:
            read = anthropic.read
            respond = anthropic.respond
        request = read(body, self.path)
        reply = self.server.script(request)
        if reply:
            self.send(respond(request, reply), reply.headers)

    def send(self, response: Response, headers: dict[str, str]) -> None:
        content = response.text.encode()
        headers = {"Content-Type": response.content_type, "Content-Length": str(len(content)), **headers}
        with suppress(OSError):  # The CLI was interrupted or has ended.
            self.send_response(response.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    """Serves the scripted model on a free port.

    `script` is called on a thread for each request. If it gives no reply, the connection is dropped.
    """

    def __init__(self, script: Callable[[Request], Reply | None]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
