export SHARED=exported
private=hidden
mkdir inner && cd inner
INLINE=inline python3 - <<'PYTHON'
import os
print(os.environ["SHARED"], os.environ["INLINE"], os.environ.get("private"), os.path.basename(os.getcwd()))
PYTHON
echo piped | python -c 'import sys; print(sys.stdin.read().upper(), end="")' | rev
python3 -c 'import sys; print("to a file"); sys.exit("to errors")' >out 2>errors
echo "status $? $(cat out errors)"
read -r first
python3 -c 'print(input())'
