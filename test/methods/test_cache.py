from types import SimpleNamespace

import numpy as np

from lime3d_ros.methods.cache import ArrayCache


def test_the_least_lately_used_go_first_and_a_huge_one_evicts_nothing():
    made = []

    def make(name, megabytes):
        made.append(name)
        return SimpleNamespace(array=np.empty(megabytes * 10**6, np.uint8))

    cache = ArrayCache(make, 10)
    for name in "abacaHacb":
        cache(name, 9 if name == "H" else 4)
    assert "".join(made) == "abcHb"
