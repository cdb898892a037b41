"""A real Label Studio on the loopback address, with an empty database and no analytics."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from secrets import token_hex
from urllib.error import URLError

from tests.platforms.accounts import Account

OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
}
SECONDS_TO_START = 600


class RunningStudio:
    """Tests share one server, so each removes its accounts, or they would join the next team."""

    def __init__(self, url, token):
        self.url, self.token, self.owner = url, token, Account(url, token)
        self._accounts = []

    def account(self):
        self._accounts.append((account := Account.sign_up(self.url)).id)
        return account

    def remove_accounts(self):
        for user in self.owner.members():
            if user["id"] in self._accounts and user["active_organization"]:
                self.owner.remove(user["id"])


class RealStudio(RunningStudio):
    def __init__(self, program, folder):
        self._program, self._folder = program, folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        super().__init__(f"http://127.0.0.1:{self._port}", token_hex(20))

    def __enter__(self):
        command = [self._program, "start", "--no-browser", "--data-dir", self._folder]
        command += ["--internal-host", "127.0.0.1", "--port", str(self._port)]
        command += ["--username", "owner@example.com", "--password", token_hex(12)]
        command += ["--user-token", self.token, "--enable-legacy-api-token"]
        # No other setting is inherited: one of them could name somebody's real database.
        environment = OFFLINE | {"PATH": os.environ["PATH"], "HOME": str(self._folder)}
        log = self._folder / "server.log"
        with log.open("w") as file:
            self._process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
        try:
            self._wait_until_up(log)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def _wait_until_up(self, log):
        deadline = time.monotonic() + SECONDS_TO_START
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(URLError):
                if self.owner.send("GET", "/health").status == 200:
                    return
            time.sleep(0.5)
        raise RuntimeError(f"Label Studio did not start:\n{log.read_text()[-2000:]}")
