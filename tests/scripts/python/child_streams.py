import os
import subprocess
import sys
from subprocess import PIPE, STDOUT

BOTH = [sys.executable, "-uc", "import sys; print(input().upper()); print('e', file=sys.stderr); sys.exit(3)"]
result = subprocess.run(BOTH, input=b"a\n", capture_output=True)
print(result.returncode, result.stdout, result.stderr)
with open("log", "w") as log:
    subprocess.run(BOTH, input="b\n", text=True, stdout=log, stderr=STDOUT)
with open("log") as log:
    print(log.readlines())

source = subprocess.Popen([sys.executable, "-c", "print('c')"], stdout=PIPE)
with subprocess.Popen(BOTH, stdin=source.stdout, stdout=PIPE, stderr=subprocess.DEVNULL, text=True) as child:
    print(list(child.stdout or []), child.wait(), source.wait(), flush=True)

os.mkdir("sub")
WHERE = "import os; print(os.path.basename(os.getcwd()), os.environ['X'])"
subprocess.check_call([sys.executable, "-c", WHERE], cwd="sub", env={"X": "y"})
try:
    subprocess.run([sys.executable, "-c", "import time; time.sleep(20)"], timeout=0.2)
except subprocess.TimeoutExpired:
    print("timed out")
