import subprocess

try:
    subprocess.Popen(["ffmpeg", "-version"])
except FileNotFoundError as error:
    print(error.strerror)
