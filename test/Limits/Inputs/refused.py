"""refused.py MESSAGE COMMAND...: the command must end with status 1 and print the message."""

import re
import subprocess
import sys

message, *command = sys.argv[1:]
result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
log = result.stderr.decode(errors="replace")
if result.returncode != 1 or not re.search(message, log) or "internal error" in log:
    sys.exit(f"expected status 1 and /{message}/, not status {result.returncode} and:\n{log}")
