import os
from urllib.error import URLError
from urllib.request import urlopen

# The test's own server, under a scheme that the skill was not granted.
try:
    urlopen(os.environ["ECHO_URL"].replace("http:", "https:"), timeout=5)
except URLError as error:
    print(error.reason)
