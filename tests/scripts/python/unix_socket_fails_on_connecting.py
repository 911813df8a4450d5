import socket

with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as client:
    try:
        client.connect("absent.sock")
    except OSError:
        print("no connection")
