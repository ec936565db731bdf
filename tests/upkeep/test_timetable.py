from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from custodian.config.upkeep import UpkeepSettings
from custodian.upkeep.jobs.timetable import Timetable
from custodian.upkeep.jobs.uptime import Uptime

BERLIN = ZoneInfo("Europe/Berlin")


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def test_time_that_spring_skips_falls_an_hour_later():
    assert Timetable.read("02:30", BERLIN).following(utc(2027, 3, 27, 12)) == utc(2027, 3, 28, 1, 30)


def test_time_that_autumn_repeats_comes_once():
    timetable = Timetable.read("02:30", BERLIN)
    first = timetable.following(utc(2027, 10, 30, 12))
    assert timetable.following(first) - first == timedelta(hours=25)


def test_weekday_is_the_owners_and_not_utcs():
    timetable = Timetable.read("mon 08:00", ZoneInfo("Pacific/Auckland"))
    assert timetable.latest(utc(2027, 1, 10, 20)) == utc(2027, 1, 10, 19)


@pytest.mark.parametrize("text", ["25:00", "3 am", "sunday 03:00", ""])
def test_unreadable_time_is_refused_with_an_example(text):
    with pytest.raises(ValidationError, match="like"):
        UpkeepSettings(backup_at=text)


def test_sleep_does_not_count_as_time_awake(travel):
    uptime = Uptime.begin(utc(2000, 1, 1)).marked()
    began = uptime.spans[-1][0]
    for minutes in (10, 3000, 10):
        travel(minutes=minutes)
        uptime = uptime.marked()
    assert round(uptime.awake_since(began) / timedelta(minutes=1)) == 20


def test_scheduler_that_hangs_gets_no_credit_for_sleep():
    began = utc(2027, 1, 1)
    asleep = Uptime.begin(began)
    hung = asleep.model_copy(update={"ticks": asleep.ticks - 86400})
    assert hung.until(began + timedelta(days=1)).awake_since(began) == timedelta(days=1)
    assert asleep.until(began + timedelta(days=1)).awake_since(began) < timedelta(hours=1)
