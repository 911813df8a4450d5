import subprocess
import sys
from pathlib import Path

Path("fails.py").write_text("def read():\n    open('absent')\n\nread()\n")
result = subprocess.run([sys.executable, "fails.py"], capture_output=True, text=True)
print(result.returncode, *result.stderr.replace(f"{Path.cwd()}/", "").splitlines()[:-1], sep="\n")
raise ValueError("uncaught")
