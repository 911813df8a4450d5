"""One job's home and workspace, and the shell tool as an MCP client calls it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any


class Failed(Exception):
    """A step of a job failed, or its result is wrong."""


class Session:
    def __init__(self, skillcell: Path, home: Path, workspace: Path, skill: str) -> None:
        self.program, self.workspace, self.skill = skillcell, workspace, skill
        self.environment = {**os.environ, "SKILLCELL_HOME": str(home), "SKILLCELL_SECRET_STORE": "file"}
        self.questions: list[str] = []
        self.server: subprocess.Popen[str] | None = None
        self.requests = 0

    def skillcell(self, *arguments: str) -> str:
        return self.outside(str(self.program), *arguments)

    def outside(self, *command: str) -> str:
        """Runs one of the user's own programs in the workspace."""
        done = subprocess.run(command, cwd=self.workspace, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise Failed(f"{' '.join(command)} exited with {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout

    def write(self, name: str, text: str) -> None:
        (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (self.workspace / name).write_text(text)

    def shell(self, command: str) -> str:
        """Runs a command line as the skill. A question about a file that later runs gets a yes, and is counted."""
        if not self.server:
            self.start()
        arguments = {"skill": self.skill, "command": command}
        result = self.request("tools/call", {"name": "shell", "arguments": arguments})
        text = "\n".join(part["text"] for part in result["content"])
        if result.get("isError"):
            raise Failed(f"$ {command}\n{text[:3000]}\n...\n{text[-3000:]}")
        return text

    def start(self) -> None:
        self.server = subprocess.Popen(
            [self.program, "mcp"],
            cwd=self.workspace,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        client = {"name": "jobs", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": client}
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        assert self.server and self.server.stdin
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, parameters: dict[str, Any]) -> Any:
        assert self.server and self.server.stdout
        self.requests += 1
        self.send({"id": self.requests, "method": method, "params": parameters})
        for message in map(json.loads, self.server.stdout):
            if message.get("method") == "elicitation/create":
                question = message["params"]["message"]
                self.questions.append(question)
                answer = "once" if "may later run" in question else "no"
                self.send({"id": message["id"], "result": {"action": "accept", "content": {"allow": answer}}})
            elif message.get("id") == self.requests:
                if "error" in message:
                    raise Failed(message["error"]["message"])
                return message["result"]
        raise Failed("the server has ended")

    def close(self) -> None:
        if self.server:
            self.server.communicate()
