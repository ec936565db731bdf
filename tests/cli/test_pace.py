from custodian.cli.pace import TimeLeft


def test_the_time_left_ignores_the_slow_first_step_and_is_said_only_now_and_then():
    now = [0.0]
    pace = TimeLeft(1000, timer=lambda: now[0])

    def step(seconds, count):
        now[0] += seconds
        pace.advance(count)
        return pace.time_left, pace.is_worth_a_line()

    assert step(300, 100) == ("", False)
    assert step(15, 100) == ("about 2 min left", True)
    assert step(15, 600) == ("under a minute left", False)
    assert step(15, 200) == ("finishing", True)
