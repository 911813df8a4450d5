import queue
import threading
import time

jobs: queue.Queue[int] = queue.Queue()
stop = threading.Event()


def work() -> None:
    while True:
        print(threading.current_thread().name, jobs.get())
        jobs.task_done()


def spin() -> None:
    while not stop.is_set():
        time.sleep(0.01)


watchdog = threading.Timer(20, print, ["never"])
spinner = threading.Thread(target=spin, daemon=True)
for thread in (watchdog, spinner, threading.Thread(target=work, name="worker", daemon=True)):
    thread.start()
time.sleep(0.01)
stop.set()
spinner.join()
for job in range(3):
    jobs.put(job)
jobs.join()
watchdog.cancel()
threading.Thread(target=print, args=["never joined"]).start()
