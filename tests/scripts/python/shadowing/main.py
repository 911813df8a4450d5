import importlib
import sys
from pathlib import Path

print(importlib.import_module("statistics").ORIGIN)
sys.path.insert(0, str(Path(__file__).parents[1] / "later"))
print(importlib.import_module("code").ORIGIN)
