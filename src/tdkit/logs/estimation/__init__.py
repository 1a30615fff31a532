"""Values and their errors from ordered steps: batch TD(lambda), cross-validated."""

from tdkit.logs.estimation.estimable import NoEnd
from tdkit.logs.estimation.estimates import Estimation
from tdkit.logs.estimation.validation import Validation

__all__ = ["Estimation", "NoEnd", "Validation"]
