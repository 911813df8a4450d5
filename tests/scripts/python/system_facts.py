import getpass
import hashlib
import os
import platform
import pwd
import shutil
import signal
import time
from datetime import datetime
from zoneinfo import ZoneInfo

print(bool(getpass.getuser()), pwd.getpwuid(os.getuid()).pw_uid == os.getuid(), bool(platform.platform()))
print(hashlib.sha256(b"a").hexdigest()[:8], datetime(2020, 1, 1, tzinfo=ZoneInfo("UTC")), shutil.get_terminal_size())
print(hashlib.pbkdf2_hmac("sha1", b"a", b"b", 3, 30).hex())
signal.signal(signal.SIGALRM, lambda *_: print("alarm"))
signal.alarm(1)
time.sleep(1.1)
