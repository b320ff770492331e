"""The least that an `exec:` bot can do, so that a match's time is nearly all ours."""

import json
import sys

for line in sys.stdin:
    print(json.dumps({"action": json.loads(line)["legal"][0]}), flush=True)
