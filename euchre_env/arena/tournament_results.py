from .compare import CompareResult as CompareResult
from .crossplay import CrossplayResult as CrossplayResult
from .rate import RatingResult as RatingResult
