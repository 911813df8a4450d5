import asyncio
import os

import httpx

URL = os.environ["ECHO_URL"]


async def main() -> None:
    async with httpx.AsyncClient(base_url=URL) as client:
        responses = await asyncio.gather(*(client.get(f"/status/{status}") for status in (200, 404, 503)))
        print([response.text for response in responses], (await client.post("/", content="sent")).json()["body"])


print(httpx.put(URL, data={"a": "b"}).json()["body"])
print(httpx.get(f"{URL}/redirect", follow_redirects=True).url.path)
asyncio.run(main())
