import importlib
import sys
import xml.etree.ElementTree as fast

del sys.modules[fast.__name__]
sys.modules["_elementtree"] = None
plain = importlib.import_module(fast.__name__)
print(hasattr(fast.XMLParser(), "parser"), hasattr(plain.XMLParser(), "parser"), plain.XML("<a>b</a>").text)
