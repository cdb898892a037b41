import math

import numpy as np
import pytest

from adaptive import InputError, Pool
from adaptive.data.shifts import WEEK, Shifts

WEEKDAYS = {24 * day + hour for day in range(5) for hour in range(9, 17)}
NIGHTS = {hour for hour in range(168) if not 6 <= hour % 24 < 22}


@pytest.mark.parametrize(
    ("texts", "hours"),
    [
        (["Mon-Fri 09:00-17:00"], WEEKDAYS),
        (["monday - FRIDAY 9:00 - 12:00", "Mon,Tues,Wed-Fri 12:00-17:00"], WEEKDAYS),
        (["22:00-06:00"], NIGHTS),
        (["Sun-Mon 23:00-00:00"], {23, 167}),
    ],
)
def test_shifts_agree_with_a_count_of_the_hours(texts, hours):
    shifts, on = Shifts(texts), np.array([hour % 168 in hours for hour in range(5 * 168)])
    for hour in range(2 * 168):
        start = hour + on[hour:].argmax()
        assert shifts.start(3600 * hour) == 3600 * start
        assert shifts.end(3600 * hour) == 3600 * (start + on[start:].argmin())
        assert shifts.seconds(3600 * 5, 3600 * hour) == 3600 * on[5:hour].sum()
        assert shifts.after(3600 * hour, 3600) == 3600 * (hour + np.flatnonzero(on[hour:])[1])


def test_shifts_round_the_clock_never_end():
    shifts = Shifts(["06:00-18:00", "18:00-06:00"])
    assert (shifts.end(WEEK - 1), shifts.seconds(0.5, WEEK + 2)) == (math.inf, WEEK + 1.5)


@pytest.mark.parametrize(
    ("shifts", "words"),
    [
        (["9-5"], "cannot read"),
        (["Mon-Fry 09:00-17:00"], "names no day"),
        (["09:00-25:00"], "past 24:00"),
        (["09:00-09:00"], "starts when it ends"),
        (["09:00-17:00", "Mon 16:00-20:00"], "overlaps"),
    ],
)
def test_a_bad_shift_is_named(shifts, words):
    with pytest.raises(InputError, match=words):
        Pool(size=2, wage=20, shifts=shifts)
