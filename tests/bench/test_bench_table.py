from compare.lab.bench.table import tie_marks


def timing(low, high, n=30, unit="ms"):
    return {"ci95": [low, high], "n": n, "unit": unit}


def letters(*rows):
    return [mark.strip("\u00a0≈") for mark in tie_marks(rows)]


def test_two_timings_share_a_letter_exactly_if_their_intervals_overlap():
    chain = timing(1, 3), timing(2, 5), timing(4, 6), None, timing(8, 9)
    assert letters(*chain) == ["a", "ab", "b", "", ""]


def test_a_single_timing_is_told_apart_from_none():
    assert letters(timing(1, 2), timing(5, 6), timing(9, 9, n=1)) == ["a", "b", "ab"]


def test_a_count_is_not_a_timing():
    assert letters(timing(7, 7, unit="calls"), timing(7, 7, unit="calls")) == ["", ""]
