def descend(depth: int) -> int:
    return sum(map(descend, [depth + 1]))


try:
    descend(0)
except RecursionError as error:
    print(error)
