import atexit
import sys

atexit.register(print, "second")
atexit.register(print, "first")
sys.exit(7)
