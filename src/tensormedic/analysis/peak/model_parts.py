"""Names the parts of a peak that belong to the model, in RAM and on a GPU alike."""

from tensormedic.analysis.peak.peak import Part
from tensormedic.recording.model import Weights


def weights(known: Weights, size: int) -> Part:
    largest = "".join(f", the largest {each.dtype} {each.shape}" for each in known.largest[:1])
    return Part(f"weights{largest}", "weights", size)


def optimizer(size: int) -> Part:
    return Part("optimizer state", "optimizer", size)


def gradients(size: int) -> Part:
    return Part("gradients, taken to be as large as the weights", "gradients", size)
