"""JSON over HTTP with one server, which alone is shown the token."""

import ssl
from collections.abc import Callable, Mapping
from typing import Any

import httpx
import orjson
import tenacity

from adaptive.data.errors import InputError
from adaptive.supplies.platforms.platform import PlatformError, UnavailableError

_TRIES = 6
_BACKOFF = tenacity.wait_exponential(multiplier=0.25)  # seconds
_LONGEST_WAIT = 300.0


class RefusedError(PlatformError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _TransientError(UnavailableError):
    """A failure after which the request may be sent again, in `retry_after` seconds or more."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def _wait(attempt: tenacity.RetryCallState) -> float:
    error = attempt.outcome and attempt.outcome.exception()
    return max(_BACKOFF(attempt), min(getattr(error, "retry_after", 0.0), _LONGEST_WAIT))


class Server:
    """`sign_in` gives the Authorization header, and is called again when that is refused."""

    def __init__(self, url: str, name: str, sign_in: Callable[[], str], timeout: float) -> None:
        self.url = _checked(url, name)
        self._name, self._sign_in = name, sign_in
        self._authorization: str | None = None
        # A proxy from the environment, or a redirect, would take the token to another host.
        self._client = httpx.Client(
            base_url=self.url,
            timeout=timeout,
            trust_env=False,
            follow_redirects=False,
            verify=ssl.create_default_context(),
        )

    def close(self) -> None:
        self._client.close()

    def call(
        self, method: str, path: str, body: Any = None, query: Mapping[str, Any] | None = None
    ) -> Any:
        """A POST that may have arrived is not sent again, as it would make a second thing."""
        return self._parsed(self._signed(method, path, body, query), method, path)

    def download(self, path: str) -> bytes:
        return self._signed("GET", path, None, None)

    def _signed(self, method: str, path: str, body: Any, query: Mapping[str, Any] | None) -> bytes:
        while True:
            fresh = self._authorization is None
            self._authorization = self._authorization or self._sign_in()
            headers = {"Authorization": self._authorization}
            try:
                return self._send(method, path, body, query, headers, repeatable=method != "POST")
            except RefusedError as refusal:
                if refusal.status != 401 or fresh:
                    raise
                self._authorization = None

    def exchange(self, path: str, body: Any) -> Any:
        """A POST for `sign_in`, which needs no header and may be repeated."""
        return self._parsed(self._send("POST", path, body, None, {}, repeatable=True), "POST", path)

    def _parsed(self, content: bytes, method: str, path: str) -> Any:
        try:
            return orjson.loads(content)
        except orjson.JSONDecodeError:
            raise PlatformError(
                f"{method} {self.url}{path}: the answer is not JSON. Check {self._name}."
            ) from None

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(_TransientError),
        stop=tenacity.stop_after_attempt(_TRIES),
        wait=_wait,
        reraise=True,
    )
    def _send(
        self,
        method: str,
        path: str,
        body: Any,
        query: Mapping[str, Any] | None,
        headers: Mapping[str, str],
        *,
        repeatable: bool,
    ) -> bytes:
        place = f"{method} {self.url}{path}"
        # No message quotes the server or the client library: either could repeat the token.
        failure = _TransientError if repeatable else UnavailableError
        try:
            reply = self._client.request(method, path, json=body, params=query, headers=headers)
        except httpx.RequestError as error:
            raise failure(f"{place}: {_trouble(error)}.") from None
        message = f"{place}: the server answered {_status(reply)}."
        if reply.status_code == 429 or (reply.is_server_error and repeatable):
            after = reply.headers.get("Retry-After", "")
            raise _TransientError(message, float(after) if after.isdecimal() else 0.0)
        if reply.is_server_error:
            raise UnavailableError(message)
        if 300 <= reply.status_code < 400:
            raise PlatformError(
                f"{place}: the server redirects, and the token goes to no other address. "
                f"Set {self._name} to the address at which you end up in a browser."
            )
        if not reply.is_success:
            raise RefusedError(message, reply.status_code)
        return reply.content


def _status(reply: httpx.Response) -> str:
    return f"{reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}".strip()


def _trouble(error: BaseException) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "the server did not answer in time (see --timeout)"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted (name your own authority in SSL_CERT_FILE)"
    return "the server cannot be reached"


def _checked(url: str, name: str) -> str:
    """The address is not quoted, in case the token was put in its place."""
    try:
        parts = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError(f"Set {name} to the server's address, starting with https:// or http://.")
    if parts.userinfo or parts.query or parts.fragment:
        raise InputError(f"{name} must be the server's address alone: no password, ? or #.")
    return str(parts).rstrip("/")
