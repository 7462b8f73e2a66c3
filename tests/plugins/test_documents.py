import numpy as np
import pytest

import burnnode as bn
from burnnode_plugins import documents


@pytest.mark.parametrize("draw", [documents.form, documents.screenshot])
def test_drawings_depend_on_the_seed_alone(draw):
    first, again, other = (bn.Image(draw(np.random.default_rng(seed))).pixels for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
