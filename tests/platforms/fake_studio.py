"""A small Label Studio on the loopback address, with faults on demand.

with FakeStudio() as studio:
    project = studio.owner.create_project(["yes", "no"], ["first text", "second text"])
    studio.fail(503, "PATCH", "/api/tasks/", after=True)
    ...  # Run the command, here or in a subprocess, with studio.url and studio.token.
    studio.account().work(project, lambda data: "yes")
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tests.platforms.accounts import Account
from tests.platforms.fake_state import Refusal, State


class Seen(NamedTuple):
    method: str
    path: str
    query: dict
    body: object
    authorization: str


@dataclass
class Fault:
    method: str | None = None
    path: str = ""
    times: float = 1
    status: int | None = None
    after: bool = False
    retry_after: object = None
    seconds: float = 0


class FakeStudio:
    def __init__(self):
        self.state = State()
        self.requests = []
        self._faults = []
        self._users = {}  # By the whole Authorization header.
        self._personal = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.studio = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.owner = self.account()
        self.token = self.owner.token

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def account(self):
        token = token_hex(20)
        with self._lock:
            self._users[f"Token {token}"] = self.state.sign_up()
        return Account(self.url, token)

    def fail(self, status, method=None, path="", *, times=1, after=False, retry_after=None):
        """Fails the next requests that start so. With `after`, their change takes effect first."""
        self._faults.append(Fault(method, path, times, status, after, retry_after))

    def delay(self, seconds, method=None, path="", *, times=1):
        """The change takes effect at once, and its answer comes late."""
        self._faults.append(Fault(method, path, times, seconds=seconds))

    def expire_tokens(self):
        """Ends every `Bearer` token, as five minutes do."""
        with self._lock:
            self._users = {key: user for key, user in self._users.items() if key[:6] != "Bearer"}

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            fault = self._take_fault(request)
            if fault.status is None or fault.after:
                try:
                    status, body = self._serve(request)
                except Refusal as refusal:
                    status, body = refusal.status, {"detail": refusal.detail}
            if fault.status is not None:
                status, body = fault.status, {"detail": "A fault on demand."}
            payload = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        self._closing.wait(fault.seconds)
        return status, payload or b"", fault.retry_after

    def _take_fault(self, request):
        for fault in self._faults:
            applies = fault.method in (None, request.method) and request.path.startswith(fault.path)
            if applies and fault.times > 0:
                fault.times -= 1
                return fault
        return Fault()

    def _serve(self, request):
        if request.path == "/api/token/refresh/":
            if request.body["refresh"] not in self._personal:
                raise Refusal(401, "Token is invalid")
            access = _web_token()
            self._users[f"Bearer {access}"] = self._personal[request.body["refresh"]]
            return 200, {"access": access}
        user = self._users.get(request.authorization)
        if user is None:
            raise Refusal(401, "Invalid token.")
        if request.path in self.state.uploads:
            return 200, self.state.uploads[request.path]
        if request.path == "/api/token/":
            self._personal[token := _web_token()] = user
            return 201, {"token": token}
        handler, ids, status = self.state.endpoint(request.method, request.path)
        return status, handler(user, request.body, request.query, *ids)


def _web_token():
    return f"eyJ{token_hex(8)}.{token_hex(16)}.{token_hex(16)}"


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        file = re.fullmatch(r'--cut.*?filename="(.*?)"\r\n\r\n(.*)\r\n--cut--\s*', sent, re.S)
        body = file.groups() if file else json.loads(sent or "null")
        query, authorization = dict(parse_qsl(address.query)), self.headers.get("Authorization", "")
        request = Seen(self.command, address.path, query, body, authorization)
        status, payload, retry_after = self.server.studio.answer(request)
        # A client that timed out or was killed has gone.
        with suppress(ConnectionError):
            self.send_response(status)
            is_file = address.path.startswith("/data/") and status == 200
            self.send_header("Content-Type", "text/csv" if is_file else "application/json")
            self.send_header("Content-Length", str(len(payload)))
            if retry_after is not None:
                self.send_header("Retry-After", str(retry_after))
            self.end_headers()
            self.wfile.write(payload)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass
