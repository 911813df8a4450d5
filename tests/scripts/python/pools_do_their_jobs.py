import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed

if __name__ == "__main__":
    for kind in (ThreadPoolExecutor, ProcessPoolExecutor):
        with kind(2) as executor:
            futures = [executor.submit(pow, 2, n) for n in range(3)]
            print(sorted(future.result() for future in as_completed(futures)), list(executor.map(abs, [-1, -2])))
            print(repr(executor.submit(int, "x").exception()))
    with multiprocessing.Pool(2) as pool:
        print(pool.map(abs, [-3]), pool.starmap(pow, [(2, 3)]), pool.apply_async(max, (1, 2)).get(5))
