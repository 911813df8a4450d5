import subprocess
import sys


def python(*arguments: str, stdin: str = "") -> None:
    result = subprocess.run([sys.executable, *arguments], input=stdin, capture_output=True, text=True)
    print(result.returncode, result.stdout[:60].strip())


python("-uB", "-X", "utf8", "-c", "import sys; print(sys.argv)", "a")
python("-", "b", stdin="import sys; print(sys.argv)")
python(stdin="print(1 + 1)")
python("-m", "json.tool", "--compact", stdin='{"a": [1, 2]}')
python("-W", "error", "-c", "import warnings; warnings.warn('stop')")
python("-c", "raise SystemExit('message')")
python("-c", "def (")
python("absent.py")
print(subprocess.check_output([sys.executable, "--version"], text=True)[:9])
