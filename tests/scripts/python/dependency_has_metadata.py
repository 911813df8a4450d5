from importlib.metadata import distribution

import yaml

print(yaml.safe_load("a: [1, two]"), distribution("PyYAML").name.lower())
