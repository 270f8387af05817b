"""The part of every generated Python module that does not depend on its function.

`gpuopt build --python` joins these files into one, in the order of runtime/embed.c. So they share
one namespace, and an import must fit on one line. A new public or built-in name must also be listed
in lib/Host/Python/Python.cpp, which keeps the user's names apart from those.
"""
