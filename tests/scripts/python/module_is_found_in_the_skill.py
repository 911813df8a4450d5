import subprocess
import sys

subprocess.run([sys.executable, "-m", "package.main", "x"], check=True)
