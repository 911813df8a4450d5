import subprocess
import sys
from pathlib import Path

subprocess.run([sys.executable, Path(__file__).parent / "shadowing/main.py"], check=True)
