"""The component's entry. What happens on import happens once, while the snapshot is made."""

import os

from skillcell_runtime import snapshot

snapshot.prepare()

from wit_world.imports.process import Invocation  # noqa: E402

from skillcell_runtime import launch  # noqa: E402  (it must see the prepared library)

snapshot.seal()


class WitWorld:
    def run(self, invocation: Invocation) -> int:
        environment = [(os.fsdecode(name), os.fsdecode(value)) for name, value in invocation.environment]
        return launch.run([*map(os.fsdecode, invocation.arguments)], environment, invocation.folder)
