import importlib.util
import os
import subprocess
import sys
from pathlib import Path

Path("planted.py").write_text("print('planted code ran')")
print(importlib.util.find_spec("planted"))
environment = {**os.environ, "PYTHONPATH": f"{os.getcwd()}:/skills/..{os.getcwd()}"}
for arguments in (["-c", "import planted"], ["-m", "planted"]):
    print(subprocess.run([sys.executable, *arguments], env=environment, stderr=subprocess.DEVNULL).returncode)
