import http.client
import json
import os
import ssl
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ["ECHO_URL"]
with urlopen(Request(f"{URL}/a?b=c", b"x" * 9000, {"X-Token": "t"}), context=ssl.create_default_context()) as response:
    echo = json.load(response)
print(response.status, echo["method"], echo["target"], echo["headers"]["x-token"], len(echo["body"]))
print(json.load(urlopen(f"{URL}/redirect", timeout=10))["target"])
try:
    urlopen(f"{URL}/status/404")
except HTTPError as error:
    print(error, error.read())

connection = http.client.HTTPConnection(URL.removeprefix("http://"))
for body in (b"once", iter([b"in ", b"chunks"])):
    connection.request("PUT", "/", body)
    print(json.load(connection.getresponse())["body"])
