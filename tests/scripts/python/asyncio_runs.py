import asyncio
import sys
from asyncio.subprocess import PIPE


async def after(seconds: float) -> None:
    await asyncio.sleep(seconds)
    print(seconds)


async def main() -> None:
    await asyncio.gather(after(0.2), after(0.01))
    print(await asyncio.to_thread(sum, [1, 2]), await asyncio.get_running_loop().run_in_executor(None, max, 4, 5))
    try:
        await asyncio.wait_for(after(20), 0.01)
    except TimeoutError:
        print("timed out")
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", "print(input() * 2)", stdin=PIPE, stdout=PIPE)
    print(await child.communicate(b"ab\n"), child.returncode)


asyncio.run(main())
