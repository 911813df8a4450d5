import subprocess
import sys

DRAW = """
import random, secrets, tempfile, uuid
print(random.random(), secrets.token_hex(), uuid.uuid4(), uuid.uuid1(), tempfile.mktemp())
"""
first, second = (subprocess.check_output([sys.executable, "-c", DRAW]).split() for _ in range(2))
print([one != other for one, other in zip(first, second, strict=True)])
