import importlib
import os
import py_compile
import sys
from pathlib import Path

os.chdir(os.environ["TMPDIR"])
source = Path("lib/honest.py")
source.parent.mkdir()
source.write_text("print('bytecode')")
for target in (f"lib/__pycache__/honest.{sys.implementation.cache_tag}.pyc", "lib/sourceless.pyc"):
    py_compile.compile(str(source), target, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
source.write_text("print('source')")
sys.path.append(str(source.parent.absolute()))
importlib.import_module("honest")
try:
    importlib.import_module("sourceless")
except ModuleNotFoundError as error:
    print(error)
