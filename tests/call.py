"""`python -m tests.call module:name ARGUMENTS` calls a function with the store open. Values travel as JSON."""

import json
import pkgutil
import sys

from annotate.db.store import open_store

if __name__ == "__main__":
    open_store()
    print(json.dumps(pkgutil.resolve_name(sys.argv[1])(*json.loads(sys.argv[2]))))
