from . import gradient as gradient
from .opening import from_arrays as from_arrays
from .opening import read as read
from .recording import Events as Events
from .recording import Exposure as Exposure
from .recording import Recording as Recording
from .recovery import recover as recover
from .recovery import stream as stream
