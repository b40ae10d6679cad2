from . import gradient as gradient
from .events.opening import from_arrays as from_arrays
from .events.opening import read as read
from .events.recording import Events as Events
from .events.recording import Exposure as Exposure
from .events.recording import Recording as Recording
from .events.recovery import recover as recover
from .events.recovery import stream as stream
