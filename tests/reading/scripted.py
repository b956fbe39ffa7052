import numpy as np

from qanet_tf.config.settings import Decoding
from qanet_tf.reading.runs import ProbabilityRun


class Scripted(ProbabilityRun):
    """A run that gives every example the same start and end probabilities."""

    def __init__(self, probabilities, **decoding):
        super().__init__(Decoding(**decoding))
        self.script = np.array(probabilities, float)

    def probabilities(self, corpus, batch_size=None, progress=None):
        return [self.script] * len(corpus)

    def attention(self, corpus):
        raise NotImplementedError
