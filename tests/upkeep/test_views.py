import shutil
from datetime import timedelta

import pytest

from custodian import clock
from custodian.domain.record import CANARY_SCOPE
from custodian.runtime.background import attempt
from custodian.upkeep.views import plan, rebuild
from custodian.upkeep.views.names import folder_path
from custodian.upkeep.views.updater import TASK, ViewUpdater
from tests.support.memory import submission
from tests.support.reflecting import load

KEY = "The spare key hangs by the boiler."


def files(memory):
    root = memory.home.views
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*.md")}


def assert_same_as_from_scratch(memory):
    rebuild(memory.runtime)
    kept_up = files(memory)
    shutil.rmtree(memory.home.views)
    rebuild(memory.runtime)
    assert kept_up == files(memory)


def test_every_view_is_written_read_only(memory):
    memory.submit("The Atlas project uses Postgres.", folder="Work/Atlas", days_ago=3)
    memory.submit("Atlas has a logo.", folder="Work/Atlas", days_ago=3)
    rebuild(memory.runtime)
    days = [f"journal/{(clock.now() - timedelta(days=n)).date()}" for n in (0, 3)]
    names = ["user", "memory", "agenda", "people", "insights", "facts/work/atlas", "wiki/atlas", *days]
    assert set(files(memory)) == {f"{name}.md" for name in names}
    assert not any(path.stat().st_mode & 0o222 for path in memory.home.views.rglob("*.md"))


@pytest.mark.slow
def test_files_that_follow_changes_equal_files_built_from_scratch(memory, travel):
    memory.judge.tell("The hall seats eighty.", "The hall seats ninety.", "conflict")
    home, port, _, rival, task, _ = memory.feed(
        submission("My sister Henrike lives in Bremen.", days_ago=20, folder="family"),
        submission("The Atlas project listens on port 5432.", days_ago=15),
        submission("The hall seats eighty.", days_ago=10, folder="hall"),
        submission("The hall seats ninety.", days_ago=5, folder="other"),
        submission("Renew the Atlas certificate.", kind="task", days_ago=8),
        submission(KEY, days_ago=30, folder="keys", expires_at=(clock.now() + timedelta(days=2)).isoformat()),
    )
    steps = [
        lambda: memory.submit("Atlas listens on port 6000.", replaces=port.record_id),
        lambda: memory.submit("My sister lives in Graz.", replaces=home.record_id, folder="moves"),
        lambda: memory.act("approvals.decline", ids=[memory.read("records.waiting")[0]["id"]]),
        lambda: memory.act("edit.forget", ids=[rival.record_id]),
        lambda: memory.submit(op="complete", target=task.record_id),
        lambda: travel(days=3),
        lambda: memory.act("purge.purge", ids=[port.record_id]),
    ]
    rebuild(memory.runtime)
    for step in steps:
        step()
        assert_same_as_from_scratch(memory)


def test_one_new_record_renders_only_the_part_of_its_folder_that_holds_it(memory, monkeypatch):
    monkeypatch.setattr(plan, "FILE_RECORDS", 3)
    memory.feed(*(submission(f"Shelf {n} holds jars.", folder=folder) for n, folder in enumerate("aaaab")))
    rebuild(memory.runtime)
    rendered, render = [], plan._folder
    monkeypatch.setattr(plan, "_folder", lambda *given: rendered.append(given[2]) or render(*given))
    memory.submit(KEY, folder="a")
    rebuild(memory.runtime)
    assert rendered == [2]
    assert KEY in files(memory)["facts/a.2.md"]


def test_files_that_a_purge_deleted_come_back_without_the_text(memory):
    gone, _ = memory.feed(submission(KEY, folder="home/secret/keys"), submission("The hall has a piano.", folder="x"))
    rebuild(memory.runtime)
    memory.act("purge.purge", ids=[gone.record_id])
    assert "memory.md" not in files(memory)
    rebuild(memory.runtime)
    assert "piano" in files(memory)["memory.md"]
    assert memory.files_holding("spare key") == []
    assert not (memory.home.views / "facts" / "home").exists()


def test_a_page_read_before_a_purge_is_not_written_after_it(memory, monkeypatch):
    record, page = load(memory, KEY), plan.catalog.page

    def purge_meanwhile(reader, settings, name):
        content = page(reader, settings, name)
        if name == "memory":
            monkeypatch.setattr("custodian.store.erasure.truncate_wal", lambda db: False)
            memory.act("purge.purge", ids=[record])
        return content

    monkeypatch.setattr(plan.catalog, "page", purge_meanwhile)
    rebuild(memory.runtime)
    assert KEY not in str(files(memory))


def test_no_folder_name_leads_out_of_facts(memory):
    folders = ["../../out", "/etc/x", "a\\..\\b", "...", "CON", "长" * 150]
    for folder in folders:
        load(memory, KEY, folder=folder)
    rebuild(memory.runtime)
    paths = [name for name in files(memory) if name.startswith("facts/")]
    assert len(paths) == len(folders)
    assert not any(".." in path or path.count("/") > 3 for path in paths)


def test_a_stale_file_goes_even_if_the_manifest_was_lost(memory):
    record = load(memory, KEY, folder="keys")
    rebuild(memory.runtime)
    (memory.home.views / ".manifest.json").write_text("{")
    memory.act("edit.forget", ids=[record])
    rebuild(memory.runtime)
    assert KEY not in str(files(memory))


def test_the_owners_own_files_and_the_canary_leave_the_views_alone(memory):
    rebuild(memory.runtime)
    (memory.home.views / "mine.md").write_text("Mine.")
    before = files(memory)
    load(memory, "The Canary project sings in the mine.", scope=CANARY_SCOPE)
    rebuild(memory.runtime)
    assert files(memory) == before


def test_the_updater_waits_for_the_log_to_rest_and_follows_the_day(memory, travel):
    updater = ViewUpdater(memory.runtime)
    updater.look()
    memory.submit(KEY)
    updater.look()
    assert KEY not in files(memory)["memory.md"]
    updater.look()
    assert KEY in files(memory)[f"journal/{clock.now().date()}.md"]
    travel(days=1)
    updater.look()
    assert "Nothing yet" in files(memory)[f"journal/{clock.now().date()}.md"]


def test_a_failure_to_write_stands_as_a_fault_until_it_is_mended(memory, monkeypatch):
    (memory.home.views / "journal").write_text("in the way")
    updater = ViewUpdater(memory.runtime)
    monkeypatch.setattr("custodian.upkeep.views.updater.RETRY_SECONDS", 0)
    for _ in range(2):
        attempt(memory.runtime, TASK, updater.look)
        assert "journal" in memory.runtime.faults[TASK]
    (memory.home.views / "journal").unlink()
    attempt(memory.runtime, TASK, updater.look)
    assert memory.runtime.faults == {}


def test_an_emoji_in_a_folders_name_leaves_nothing_in_the_files():
    assert folder_path("🖥️ Homelab") == "facts/homelab"
