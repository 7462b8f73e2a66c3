from tests.soak import soak


def test_each_acknowledged_image_ends_with_one_set_of_results(tmp_path):
    tally = soak(tmp_path, images=60, senders=6, kills=3, seed=0)
    assert (tally.wrong, tally.altered) == ([], 0)
    assert sorted(("Segmentation fault" in it, "file is damaged" in it) for it in tally.failed) == [
        (False, True),
        (True, False),
    ]
    assert tally.aborts
    assert max(tally.memory_mb) - min(tally.memory_mb) < 60
