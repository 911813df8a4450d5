import os

import requests

URL = os.environ["ECHO_URL"]
with requests.Session() as session:
    echo = session.post(f"{URL}/a", params={"q": "é"}, json={"n": 1}, auth=("user", "word"), timeout=10).json()
    print(echo["target"], echo["body"], echo["headers"]["authorization"])
    print([step.status_code for step in session.get(f"{URL}/redirect").history])
    response = session.get(f"{URL}/status/500", stream=True)
    print(response.ok, list(response.iter_lines()), session.head(URL).content)
