from .recovery import recover as recover
from .recovery import stream as stream
from .sensor import Prototype as Prototype
from .sensor import sense as sense
