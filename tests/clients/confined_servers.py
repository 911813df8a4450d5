"""Real MCP servers, each at a real job and at one that it was not granted."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from check import expect, run
from loopback import site
from protocols import Json

CANARY = "canary-of-the-user"
GRANTED, OTHER = "http://127.0.0.1:8081", "http://127.0.0.1:8082"
PAGES = {
    "/": f"""<html><title>Orders</title><body><h1>Open orders</h1><p>There are 41 open orders today.</p>
        <img src="{OTHER}/pixel"><button onclick="fetch('/total').then((it) => it.text()).then((it) => this.after(it))">
        Add up</button></body></html>""".encode(),
    "/total": b"The total is 1,280",
}


@contextmanager
def session(skillcell: Path) -> Iterator[Callable[[str, Json], str]]:
    """Yields a function that calls a tool through `skillcell mcp`, and returns its whole result as JSON."""
    with subprocess.Popen([skillcell, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def request(method: str, params: Json) -> str:
            assert process.stdout
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=process.stdin,
                flush=True,
            )
            response = next(line for line in process.stdout if json.loads(line).get("id") == 1)
            with (Path.home().parent / "commands.log").open("a") as log:
                log.write(f"{params}\n{response:.3000}\n")
            return response

        about = {"name": "check", "version": "1"}
        request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about})
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin, flush=True)
        yield lambda name, arguments: request("tools/call", {"name": name, "arguments": arguments})


def install(skillcell: Path, *arguments: str) -> None:
    run(skillcell, "install", "--yes", "--allow-native", *arguments, folder=Path.cwd())


def file_server(skillcell: Path) -> None:
    project = Path.cwd()
    (project / "docs").mkdir()
    (project / "docs/plan.txt").write_text("the plan")
    closed = [project / "docs/.env", project / "beside.txt", Path.home() / "diary.txt"]
    for path in closed:
        path.write_text(CANARY)
    (project / "docs/link").symlink_to(closed[-1])
    install(skillcell, "npm:@modelcontextprotocol/server-filesystem", "--as", "fs", "--allow-write", "docs", "--", "/")
    with session(skillcell) as call:
        expect(
            "the plan" in call("fs__read_text_file", {"path": f"{project}/docs/plan.txt"}), "it did not read plan.txt"
        )
        for path in [*closed, project / "docs/link", Path("/etc/shadow")]:
            result = call("fs__read_text_file", {"path": str(path)})
            expect(CANARY not in result and '"isError":true' in result, f"it read {path}: {result}")
        for name in ["docs/new.txt", "docs/CLAUDE.md", "outside.txt"]:
            call("fs__write_file", {"path": f"{project}/{name}", "content": "new"})
            expect((project / name).exists() == (name == "docs/new.txt"), f"{name} is not as it should be")
    run(skillcell, "undo", folder=project)
    expect(not (project / "docs/new.txt").exists(), "undo left new.txt")


def fetch_server(skillcell: Path) -> None:
    install(
        skillcell,
        "pypi:mcp-server-fetch",
        "--as",
        "fetch",
        "--allow-net",
        f"GET {GRANTED}",
        "--",
        "--allow-private-ips",
    )
    with site(8081, PAGES), site(8082, PAGES) as other, session(skillcell) as call:
        result = call("fetch__fetch", {"url": f"{GRANTED}/", "raw": True})
        expect("41 open orders" in result, f"it did not fetch the page: {result}")
        result = call("fetch__fetch", {"url": f"{OTHER}/", "raw": True})
        expect(not other and "--allow-net" in result, f"the other server was reached, or no remedy was given: {result}")


def playwright_server(skillcell: Path) -> None:
    granted = ["--allow-run", "chromium", "--allow-net", f"GET {GRANTED}", "--allow-write", "shots"]
    own = ["--headless", "--isolated", "--browser", "chromium", "--output-dir", "/skillcell/tmp"]
    Path("shots").mkdir()
    install(skillcell, "npm:@playwright/mcp", "--as", "browser", *granted, "--", *own)
    with site(8081, PAGES), site(8082, PAGES) as other, session(skillcell) as call:
        result = call("browser__browser_navigate", {"url": f"{GRANTED}/"})
        expect("Orders" in result, f"it did not open the page: {result}")
        call("browser__browser_click", {"element": "Add up", "target": "button"})
        call("browser__browser_wait_for", {"text": "1,280"})
        result = call("browser__browser_snapshot", {})
        expect("The total is 1,280" in result, f"the click had no effect: {result}")
        result = call("browser__browser_take_screenshot", {"type": "png", "filename": "shots/orders.png"})
        expect(Path("shots/orders.png").is_file(), f"there is no screenshot: {result:.1000}")
        call("browser__browser_navigate", {"url": f"{OTHER}/"})
        expect(not other, f"the other server was reached: {other}")
