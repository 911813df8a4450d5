import os
import shutil
import subprocess

print(subprocess.check_output("echo one | tr a-z A-Z", shell=True, text=True), end="")
print(os.WEXITSTATUS(os.system("exit 3")), subprocess.getstatusoutput("echo two"))
with os.popen("echo three") as pipe:
    print(pipe.read(), end="")
print(bool(shutil.which("python3")), bool(shutil.which("grep")), shutil.which("no-such-program"))
