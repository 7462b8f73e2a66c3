import pytest

import burnnode as bn
from burnnode.runner.plugins import find_analyzer


@pytest.mark.parametrize("analyzer", ["bam", "dense", "tensor"])
def test_shipped_model_was_trained_with_the_name_shipped(analyzer):
    assert bn.Model.open(find_analyzer(analyzer).shipped_model, analyzer).name == "shipped"
