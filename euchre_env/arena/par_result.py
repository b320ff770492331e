from .par import UNSEEN_MISTAKE as UNSEEN_MISTAKE
from .par import ParResult as ParResult
