import shutil
import tarfile
import zipfile
from pathlib import Path

Path("tree").mkdir()
Path("tree/file").touch()
with zipfile.ZipFile(shutil.make_archive("out", "zip", base_dir="tree")) as zipped:
    print([oct(entry.external_attr >> 16) for entry in zipped.infolist()])
with tarfile.open(shutil.make_archive("out", "gztar", base_dir="tree")) as tarred:
    print([oct(entry.mode) for entry in tarred])
