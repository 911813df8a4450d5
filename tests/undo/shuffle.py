"""Usage: shuffle.py SEED. Does a seeded run of file operations in the working folder, and prints what each gives."""

import os
import sys

state = int(sys.argv[1])
NAMES = ["a", "b", "c", "x", "y", "x/a", "x/b", "y/a", "x/y", "x/y/a"]
WAYS = [
    os.O_RDONLY,
    os.O_RDWR,
    os.O_RDWR | os.O_CREAT,
    os.O_RDWR | os.O_CREAT | os.O_EXCL,
    os.O_RDWR | os.O_CREAT | os.O_TRUNC,
    os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
    os.O_WRONLY | os.O_CREAT | os.O_APPEND,
]
held = []


def pick(choices):
    global state
    state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
    return choices[(state >> 33) % len(choices)]


def open_file(name, flags):
    if not os.path.isdir(name):
        held.append((os.open(name, flags), flags))


def write(descriptor, flags, text):
    if flags & os.O_APPEND or pick([True, False]):
        return os.write(descriptor, text)
    return os.pwrite(descriptor, text, pick(range(12)))


def close():
    os.close(held.pop(pick(range(len(held))))[0])


def content(name):
    with open(name, "rb") as file:
        return file.read()


def save(name, text):
    with open(name, "wb") as file:
        file.write(text)


def content_of(descriptor):
    return os.pread(descriptor, 99, 0)


for step in range(300):
    name, other, text = pick(NAMES), pick(NAMES), f"<{step}>".encode()
    operations = [(open_file, name, pick(WAYS))] * 3 + [(os.rename, name, other), (save, name, text), (content, name)]
    operations += [(os.remove, name), (os.mkdir, name), (os.rmdir, name), (os.chmod, name, 0o700)]
    operations += [(lambda folder: sorted(os.listdir(folder)), pick([".", "x"]))]
    if held:
        descriptor, flags = pick(held)
        operations += [(close,)] * 3 + [(lambda own: os.fstat(own).st_size, descriptor)]
        if flags in WAYS[:5]:
            operations += [(content_of, descriptor)]
        if flags != os.O_RDONLY:
            operations += [(write, descriptor, flags, text)] * 4
            operations += [(os.fsync, descriptor), (os.ftruncate, descriptor, pick(range(9)))]
    function, *arguments = pick(operations)
    try:
        print(step, function.__name__.lstrip("_"), name, other, function(*arguments))
    except OSError:
        print(step, function.__name__.lstrip("_"), name, other, "fails")
