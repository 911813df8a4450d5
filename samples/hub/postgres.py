"""A PostgreSQL on loopback that is thrown away afterwards.

As a program, it runs the command in its arguments with SKILLCELL_DATABASE_URL set to that database.
"""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# PostgreSQL will not run as root, so root runs it as `nobody` in a user namespace.
AS_USER = ["unshare", "--map-user=65534"] if os.geteuid() == 0 else []


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for(words: str, log: Path, process: subprocess.Popen[bytes]) -> None:
    """Waits until the process has written these words into its log."""
    while words not in log.read_text():
        if process.poll() is not None:
            sys.exit(f"error: a server did not start:\n{log.read_text()}")
        time.sleep(0.05)


@contextmanager
def postgres() -> Iterator[str]:
    """Gives the database's URL."""
    with tempfile.TemporaryDirectory(prefix="skillcell-postgres-") as name:
        folder, port, password = Path(name), free_port(), secrets.token_hex(16)
        (folder / "password").write_text(password)
        options = ["--username=hub", "--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--no-locale"]
        subprocess.run([*AS_USER, "initdb", *options, "data"], cwd=folder, stdout=subprocess.DEVNULL, check=True)
        settings = [f"--port={port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories="]
        command = [*AS_USER, "postgres", "-D", "data", *settings]
        with (folder / "log").open("wb") as log, subprocess.Popen(command, cwd=folder, stderr=log) as server:
            try:
                wait_for("ready to accept connections", folder / "log", server)
                yield f"postgres://hub:{password}@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    with postgres() as url:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "SKILLCELL_DATABASE_URL": url}))
