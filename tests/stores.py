"""The product as users run it: commands and servers in processes of their own."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg2

from tests.forks import run_forked
from tests.support import ROOT, free_port

EVALSUITE = os.environ.get("EVALSUITE_TEST_COMMAND") or str(Path(sys.executable).with_name("evalsuite"))


class Store:
    def __init__(self, home, database_url=None):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {"EVALSUITE_HOME": str(self.home), "EVALSUITE_URL": self.url}
        self.database_url = database_url
        if database_url:
            self.env["DATABASE_URL"] = database_url

    def launch(self, *arguments, **options):
        """A command that is left running."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
        return subprocess.Popen([EVALSUITE, *map(str, arguments)], env=self.env, cwd=self.home, **options)

    def execute(self, command, cwd):
        return subprocess.run(command, env=self.env, cwd=cwd, capture_output=True, encoding="utf-8", timeout=600)

    def attempt(self, *arguments):
        return self.execute([EVALSUITE, *map(str, arguments)], self.home)

    def call(self, function, *arguments):
        """Run `module:name` in a process that has this store open. Arguments and result travel as JSON."""
        result = self.execute([sys.executable, "-m", "tests.call", function, json.dumps(arguments)], ROOT)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def sql(self, statement):
        """Look at the tables, or change them, without the product's help."""
        if self.database_url:
            connection = psycopg2.connect(self.database_url)
        else:
            connection = sqlite3.connect(self.home / "evalsuite.sqlite3", timeout=120)
        with closing(connection), connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def count(self, table):
        return self.sql(f"SELECT COUNT(*) FROM {table}")[0][0]

    def judgements(self):
        rows = self.sql("SELECT CAST(verdicts AS TEXT) FROM annotate_assignment")
        return sum(len(json.loads(verdicts)) for (verdicts,) in rows)

    def log(self):
        return (self.home / "server.log").read_text()

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json"))

    def refused(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode != 0, result.stdout
        assert "Traceback" not in result.stderr, result.stderr
        return result.stderr

    def start(self, *arguments, command="serve", port=None):
        """A server in a process group of its own, once it answers. Its output goes to `server.log`."""
        port = port or self.port
        with (self.home / "server.log").open("ab") as log:
            server = subprocess.Popen(
                [EVALSUITE, command, "--port", str(port), *map(str, arguments)],
                env=self.env,
                cwd=self.home,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + 300
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.get("/healthz", port).status_code == 200:
                    return server
            time.sleep(0.04)
        kill(server)
        raise AssertionError(self.log())

    @contextmanager
    def serving(self, *arguments, **options):
        server = self.start(*arguments, **options)
        try:
            yield server
        finally:
            kill(server)

    def browser(self, port=None, path="", **options):
        # Nothing here speaks TLS, and loading the certificates for each client is slow.
        base_url = f"http://127.0.0.1:{port or self.port}{path}"
        return httpx.Client(base_url=base_url, timeout=120, trust_env=False, verify=False, **options)

    def get(self, path, port=None, **options):
        with self.browser(port) as browser:
            return browser.get(path, **options)

    def client(self, token, port=None):
        return self.browser(port, "/api/v1", headers={"Authorization": f"Bearer {token}"})


class QuickStore(Store):
    """Its commands skip importing libraries. Servers, and commands that are left running, start as users start them."""

    def execute(self, command, cwd):
        return run_forked(command, self.env, cwd)


def kill(server):
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()
