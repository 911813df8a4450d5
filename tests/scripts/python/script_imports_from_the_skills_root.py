import subprocess
import sys
from pathlib import Path

subprocess.run([sys.executable, Path(__file__).parent / "package/by_path.py"], check=True)
