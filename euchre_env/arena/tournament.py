from .compare import compare as compare
from .crossplay import crossplay as crossplay
from .rate import rate as rate
