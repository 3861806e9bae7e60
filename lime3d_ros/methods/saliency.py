"""Saliency and guided backpropagation: one gradient per point, summed over the axes with its sign.

The sum is the paper's equation 2. It is taken in the network's frame.
"""

from __future__ import annotations

import numpy as np

from .explanation import Attribution
from .gradients import gradients
from .settings import ExplainSettings
from .subject import Subject


def saliency(
    subject: Subject, settings: ExplainSettings, clusters: int, samples: int
) -> Attribution:
    """Weigh each point by the score's gradient."""
    return _summed(subject, settings, guided=False)


def guided_backprop(
    subject: Subject, settings: ExplainSettings, clusters: int, samples: int
) -> Attribution:
    """Weigh each point by the gradient that is left when ReLUs pass back only positive ones."""
    return _summed(subject, settings, guided=True)


def _summed(subject: Subject, settings: ExplainSettings, guided: bool) -> Attribution:
    weights = gradients(subject, settings, guided=guided)[0].sum(axis=1)
    return Attribution(subject.pointwise(), weights, np.zeros(len(weights)), samples=1)
