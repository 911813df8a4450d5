"""A skill that knows nothing of Skillcell but `wit/`. componentize-py generates `wit_world` from that."""

import json

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import tools
from wit_world.imports import key_value, logging

SCHEMA = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}


class Tools(exports.Tools):
    def list(self) -> list[tools.Tool]:
        return [tools.Tool("remember", "Keeps a word, and returns all so far.", json.dumps(SCHEMA), None)]

    def call(self, name: str, arguments: str) -> object:
        word = json.loads(arguments).get("word")
        if not isinstance(word, str):
            raise Err(tools.Error_InvalidArguments("`word` must be text"))
        key_value.set(word, b"")
        logging.log(logging.Level.INFO, f"kept {word}")
        return [tools.Content_Json(json.dumps(key_value.keys("")))]
