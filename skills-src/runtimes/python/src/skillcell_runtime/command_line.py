"""Reads the interpreter's own options."""

from dataclasses import dataclass, field


class UsageError(Exception):
    pass


@dataclass
class CommandLine:
    argv: list[str] = field(default_factory=list)
    code: str | None = None
    module: str | None = None
    flags: str = ""
    warnings: list[str] = field(default_factory=list)
    extensions: list[str] = field(default_factory=list)


_LONG = {"--version": "-V", "--help": "-h"}
_FLAGS = "BEhIOPqRsSuV"


def parse(arguments: list[str]) -> CommandLine:
    line = CommandLine()
    rest = list(arguments)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        word = rest.pop(0)
        if word == "--":
            break
        letters = _LONG.get(word, word)[1:]
        while letters:
            letter, letters = letters[0], letters[1:]
            if letter in _FLAGS:
                line.flags += letter
                continue
            if letter not in "cmWX":
                raise UsageError(f"the option {word} is not available in the sandbox")
            if not letters and not rest:
                raise UsageError(f"Argument expected for the -{letter} option")
            value, letters = letters or rest.pop(0), ""
            if letter == "c":
                line.code, line.argv = value, ["-c", *rest]
                return line
            if letter == "m":
                line.module, line.argv = value, ["-m", *rest]
                return line
            (line.warnings if letter == "W" else line.extensions).append(value)
    line.argv = rest or [""]
    return line
