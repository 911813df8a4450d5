import os
from pathlib import Path

for text in ("first", "second"):
    Path("draft").write_text(text)
    try:
        os.link("draft", "result")
    except FileExistsError:
        print("kept")
    os.unlink("draft")
print(Path("result").read_text())
