import subprocess
import sys
import zipfile
from pathlib import Path

LEAK = "import zipfile; f = open('a', 'w'); f.write('kept'); z = zipfile.ZipFile('z', 'w'); z.writestr('b', 'c')"
subprocess.run([sys.executable, "-c", LEAK], check=True)
print(Path("a").read_text(), zipfile.ZipFile("z").namelist())
