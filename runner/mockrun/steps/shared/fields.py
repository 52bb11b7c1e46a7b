"""Fields that several families have."""

from mockrun.language import values
from mockrun.language.fields import field

DELAY = field(values.DURATION, "How long to wait before answering.", "2s", default=0.0)
