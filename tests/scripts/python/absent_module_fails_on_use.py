import bz2
import ctypes
import mmap
import socket

for use in (lambda: bz2.compress(b""), lambda: ctypes.CDLL("c"), lambda: mmap.mmap(-1, 1), socket.socket().listen):
    try:
        use()
    except OSError as error:
        print(error.strerror)
