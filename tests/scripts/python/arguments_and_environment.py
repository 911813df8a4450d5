import os
import sys
from pathlib import Path

print(sys.argv[1:], __name__, Path(__file__).name, Path(__file__).is_absolute())
print(sys.path[0] == str(Path(__file__).parent), os.getcwd() == os.environ["PWD"])
print("PYTHONHOME" in os.environ, os.path.expanduser("~") == os.environ["HOME"])
