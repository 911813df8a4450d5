"""Usage: compute.py WORK SIZE. compute.js does the same work."""

import json
import sys


def calls(size: int) -> int:
    return size if size < 2 else calls(size - 1) + calls(size - 2)


def loops(size: int) -> int:
    is_prime = [True] * size
    count = 0
    for number in range(2, size):
        if is_prime[number]:
            count += 1
            for multiple in range(number * number, size, number):
                is_prime[multiple] = False
    return count


def words(size: int) -> int:
    text = " ".join(f"Word{number * 7919 % 5003}" for number in range(size))
    counts: dict[str, int] = {}
    for word in text.lower().split(" "):
        counts[word] = counts.get(word, 0) + 1
    return sum(len(word) * count for word, count in sorted(counts.items()))


def records(size: int) -> int:
    rows = [{"id": number, "name": f"user{number}", "tags": ["a", "b"]} for number in range(size)]
    return sum(row["id"] + len(row["name"]) for row in json.loads(json.dumps(rows)))


print({"calls": calls, "loops": loops, "words": words, "json": records}[sys.argv[1]](int(sys.argv[2])))
