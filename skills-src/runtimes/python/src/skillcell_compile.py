"""`python3 -m skillcell_compile OUT DIR...` fills OUT, for later use as `sys.pycache_prefix`."""

import os
import py_compile
import sys
import warnings


def compile_tree(out: str, root: str) -> None:
    for folder, _, names in os.walk(os.path.abspath(root)):
        for stem, extension in map(os.path.splitext, names):
            if extension != ".py":
                continue
            try:
                py_compile.compile(
                    f"{folder}/{stem}.py",
                    f"{out}{folder}/{stem}.{sys.implementation.cache_tag}.pyc",
                    doraise=True,
                    invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
                )
            except py_compile.PyCompileError:
                # It reports its own error if it is ever imported.
                continue
            except OSError as error:
                print(f"no bytecode for {folder}/{stem}.py: {error}", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: python3 -m skillcell_compile OUT DIR...")
    warnings.simplefilter("ignore")
    for tree in sys.argv[2:]:
        compile_tree(sys.argv[1], tree)
