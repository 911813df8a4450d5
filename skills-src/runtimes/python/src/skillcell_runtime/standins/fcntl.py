"""File locks, which are always granted: WASI has none, so they keep no other program out."""

from skillcell_runtime.patching import ignore, refusing

LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8
F_GETFD, F_SETFD, F_GETFL, F_SETFL = 1, 2, 3, 4
FD_CLOEXEC = 1

flock = lockf = ignore
fcntl = refusing("fcntl.fcntl")
ioctl = refusing("fcntl.ioctl")
