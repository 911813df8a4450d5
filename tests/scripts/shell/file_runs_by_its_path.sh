printf '#!/bin/bash\necho "shell $1"\n' >tool
printf '#!/usr/bin/env python3\nprint("python")\n' >tool.py
echo text >notes.txt
chmod +x tool tool.py
test -x tool && test -x tool.py && ! test -x notes.txt && echo "only scripts are executable"
./tool argument
./tool.py
