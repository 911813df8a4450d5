"""Starts PostgreSQL, two instances of a hub and two machines on loopback, and approves a write on each machine.

Usage: demo.py SKILLCELL [--exit]. Without --exit it then keeps running, so that you can use the page.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import stand_in
from postgres import free_port, postgres, wait_for

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Demo:
    def __init__(self, skillcell: str, stack: ExitStack) -> None:
        self.skillcell, self.stack, self.token = skillcell, stack, ""
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="skillcell-hub-demo-")))
        self.of_hub = {**os.environ, "SKILLCELL_DATABASE_URL": stack.enter_context(postgres())}

    def start(self, name: str, arguments: list[str], environment: dict[str, str], ready: str) -> None:
        """Starts one `skillcell` with a state and a workspace of its own."""
        workspace, log = self.folder / name / "work", self.folder / name / "log"
        workspace.mkdir(parents=True)
        environment = {**environment, "SKILLCELL_HOME": str(self.folder / name / "state")}
        output = self.stack.enter_context(log.open("wb"))
        process = subprocess.Popen([self.skillcell, *arguments], cwd=workspace, env=environment, stderr=output)
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        wait_for(ready, log, process)

    def code(self, purpose: str) -> str:
        shown = subprocess.check_output([self.skillcell, "hub", purpose, "--json"], env=self.of_hub)
        return str(json.loads(shown)["code"])

    def ask(self, url: str, body: object = None) -> Any:
        headers = {"authorization": f"Bearer {self.token}", "content-type": "application/json"}
        with DIRECT.open(urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)) as reply:
            return json.loads(reply.read() or "null")

    def until(self, url: str, holds: Callable[[Any], bool]) -> Any:
        for _ in range(3000):
            if holds(reply := self.ask(url)):
                return reply
            time.sleep(0.1)
        sys.exit(f"error: {url} stays {reply}")

    def approve_a_write(self, machine: str, name: str) -> None:
        """`machine` is the start of the machine's routes at one instance."""
        session = self.ask(f"{machine}/v1/sessions", {"text": f"Hello from {name}", "mode": "ask"})["id"]
        approval = self.until(f"{machine}/v1/approvals", bool)[0]
        print(f"  it asks to {approval['action']}")
        self.ask(f"{machine}/v1/approvals/{approval['id']}", {"allow": True})
        state = self.until(f"{machine}/v1/sessions/{session}", lambda info: info["state"] != "running")["state"]
        print(f"  allowed, {state}, and the file says: {(self.folder / name / 'work/note.txt').read_text().strip()}")

    def run(self) -> str:
        """Returns a link that pairs a browser."""
        hubs, flags = [f"http://127.0.0.1:{free_port()}" for _ in range(2)], stand_in.start()
        for number, hub in enumerate(hubs):
            arguments = ["hub", "--listen", hub.removeprefix("http://"), "--drain", "1ms"]
            self.start(f"hub-{number}", arguments, self.of_hub, "serving at")
            print(f"An instance of the hub is at {hub}")
        self.token = self.ask(f"{hubs[0]}/v1/pair", {"code": self.code("pair"), "name": "the demo"})["token"]
        of_machine = {**os.environ, "SKILLCELL_CACHE": str(self.folder / "cache"), "SKILLCELL_SECRET_STORE": "file"}
        for name, dialled, asked in zip(["desktop", "laptop"], hubs, reversed(hubs), strict=True):
            joining = ["serve", "--hub", dialled, "--code", self.code("enrol"), "--name", name]
            self.start(name, [*joining, *flags], of_machine, "connected to")
            print(f"\nThe machine {name} listens on no port. It has dialled {dialled}, and gets a task through {asked}")
            machine = next(found["id"] for found in self.ask(f"{asked}/hub/machines") if found["name"] == name)
            self.approve_a_write(f"{asked}/machines/{machine}", name)
        return f"{hubs[0]}/#pair={self.code('pair')}"


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        link = Demo(os.path.abspath(sys.argv[1]), running).run()
        if "--exit" not in sys.argv:
            print(f"\nTo use the page, open {link}\nCtrl-C stops everything, and deletes it.")
            signal.pause()
