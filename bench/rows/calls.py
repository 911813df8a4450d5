"""Calls to a running MCP server: one at a time, with large results, and many at once."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from mcp import ACT, OURS, Client, both_servers
from measure import interleave, medians, percentile
from report import Report
from rig import Rig

# Turns of one call would charge what a server does after its reply to the other server.
TURN = 100


def latency(rig: Rig, report: Report) -> None:
    def turn(client: Client) -> list[float]:
        return [client.echo() for _ in range(TURN)]

    with both_servers(rig) as clients:
        turns = interleave({side: partial(turn, client) for side, client in clients.items()}, rig.size(100, 3), 2)
    for rank in [50, 99]:
        seconds = {side: percentile(list(chain(*samples)), rank) for side, samples in turns.items()}
        report.compare(f"MCP stdio echo, p{rank}", seconds[OURS], ACT, seconds.get(ACT), 1.2)


def large_results(rig: Rig, report: Report) -> None:
    def fill(client: Client, megabytes: int) -> float:
        size = megabytes * 10**6
        return client.call("fill", {"bytes": size}, "x" * size)

    _grow(rig, report, "a result over MCP, in MB", "MB", fill, [1, 10], rig.size(15, 2))


def concurrency(rig: Rig, report: Report) -> None:
    _grow(rig, report, "concurrent MCP calls", "call", Client.echo, [1, 64], rig.size(100, 3))


def _grow(
    rig: Rig, report: Report, work: str, unit: str, call: Callable[[Client, int], float], sizes: list[int], rounds: int
) -> None:
    with both_servers(rig) as clients:
        sides = {(side, size): partial(call, client, size) for side, client in clients.items() for size in sizes}
        seconds = medians(sides, rounds)
    report.grow(work, unit, {size: seconds[OURS, size] for size in sizes})
    if ACT in clients:
        report.grow("the same for ACT", unit, {size: seconds[ACT, size] for size in sizes}, target=None)
