from datetime import date

import pytest

from custodian.text.dates.ahead import days_of_exception, due_day, first_day

WEDNESDAY = date(2026, 12, 16)


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Call the notary about the audit on 29 December.", "2026-12-29"),
        ("renew cert by Jan 5", "2027-01-05"),
        ("**Due:** 2027-02-01", "2027-02-01"),
        ("send the draft by friday", "2026-12-18"),
        ("Book the van on Wednesday", "2026-12-23"),
        ("pay rent on the 3rd", "2027-01-03"),
        ("ship it tomorrow", "2026-12-17"),
        ("finish the port next week", "2026-12-27"),
        ("check the backups in two weeks", "2026-12-30"),
        ("was due on 1 December", "2026-12-01"),
        ("work on the 2nd draft", None),
        ("look on 31 June", None),
        ("move the service on port 2027", None),
    ],
)
def test_a_task_is_due_on_the_day_that_it_names(text, due):
    assert due_day(text, WEDNESDAY) == (due and date.fromisoformat(due))


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("From 1 July 2027 the rate is 21 percent.", "2027-07-01"),
        ("rent is 900 starting in March", "2027-03-01"),
        ("The office will move to Ghent on 4 January.", "2027-01-04"),
        ("The rent is 900 from March onwards.", "2027-03-01"),
        ("as of next month we bill in euros", "2027-01-01"),
        ("As of 1 December the rate is 21 percent.", None),
        ("The letter from March is in the drawer.", None),
        ("The clinic is open from Monday to Friday.", None),
        ("bulletin -> fridays from now on", None),
        ("Moved from 2000 to 3000.", None),
    ],
)
def test_a_change_to_come_has_a_first_day(text, first):
    assert first_day(text, WEDNESDAY) == (first and date.fromisoformat(first))


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Tomorrow only, the standup is at 11:00.", (17, 18)),
        ("working from the annex until Friday", (16, 19)),
        ("The desk is closed this week.", (14, 21)),
        ("use the side door for the next 3 days", (16, 20)),
        ("use the side door while the hall is painted", None),
    ],
)
def test_an_exception_has_its_days(text, days):
    assert days_of_exception(text, WEDNESDAY) == (days and tuple(date(2026, 12, day) for day in days))
