"""Runs one of the checks. confined.py starts this in that check's namespace."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import confined_agents as agents
import confined_servers as servers
from check import Failed
from loopback import registry_pages, site
from namespace import start_loopback

REGISTRY_PORT = 8070
CHECKS: dict[str, Callable[[Path], None]] = {
    "file-server": servers.file_server,
    "fetch-server": servers.fetch_server,
    "playwright-server": servers.playwright_server,
    **{f"wrap-{name}": partial(agents.wrapped, name) for name in agents.AGENTS},
    **{f"run-{name}": partial(agents.driven, name) for name in agents.AGENTS},
    "phone": agents.from_the_phone,
}

if __name__ == "__main__":
    start_loopback()
    name, skillcell, work = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    registry = f"http://127.0.0.1:{REGISTRY_PORT}"
    os.environ.update(npm_config_registry=registry, PIP_NO_INDEX="1", PIP_FIND_LINKS=str(work / "wheels"))
    os.chdir(Path.home().with_name("project"))
    try:
        with site(REGISTRY_PORT, registry_pages(work / "archives", registry)):
            CHECKS[name](skillcell)
    except Failed as error:
        sys.exit(str(error))
