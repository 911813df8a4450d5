import sys

print(repr(input()), sys.stdin.readlines(), sys.stdout.isatty(), flush=True)
sys.stdout.buffer.write("é\t✓ no newline at first".encode())
sys.stdout.buffer.write(b"\n")
