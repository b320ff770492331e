"""`python -m euchre_env`, which is also what `torchrun -m` starts."""

import sys

from .cli import main

sys.exit(main())
