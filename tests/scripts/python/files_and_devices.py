import fcntl
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("w", dir=folder) as file:
    fcntl.flock(file, fcntl.LOCK_EX)
    print("text", file=file, flush=True)
    os.chmod(file.name, 0o600)
    os.utime(file.name, (1000, 2000))
    shutil.copy2(file.name, "copy")
    shutil.copytree(folder, "tree")
print(Path("copy").read_text().strip(), os.stat("copy").st_mtime, os.path.exists(folder), len(os.listdir("tree")))
with sqlite3.connect("data.db") as database:
    database.executescript("create table t(n); insert into t values (4)")
    print(database.execute("select n from t").fetchall(), flush=True)
with open(os.devnull, "w") as null, open("/dev/stdin") as source, open("/dev/stdout", "a") as sink:
    null.write("lost")
    sink.write(source.read())
