import subprocess
import sys
from pathlib import Path

Path("tree").mkdir()
Path("tree/good.py").write_text("x = 1")
Path("tree/broken.py").write_text("print 1")
subprocess.run([sys.executable, "-m", "skillcell_compile", "out", "tree"], check=True)
print([(path.name, path.read_bytes()[4]) for path in Path("out").rglob("*.pyc")])
