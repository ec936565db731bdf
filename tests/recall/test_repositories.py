import pytest

from custodian.upkeep.health import examine

ACME, ZENITH = "git.example.invalid/acme/api", "code.example.invalid/zenith/api"


def checkout(path="/work/api", **fields):
    return {"name": "api", "machine": "desk", "path": path, "inode": len(path), **fields}


@pytest.fixture
def scope(memory):
    return lambda *path, claim=True, **fields: memory.read(
        "repositories.scope", checkout=checkout(*path, **fields), claim=claim
    )


def test_the_first_repository_keeps_the_name_and_the_second_gets_its_own_on_every_device(scope):
    assert [scope(origin=ACME), scope("/other/api", origin=ZENITH)] == ["api", "api@zenith"]
    assert [scope("/z", origin=ZENITH, machine="laptop"), scope(origin=ACME, machine="laptop")] == ["api@zenith", "api"]


def test_repositories_without_a_remote_are_told_apart_by_their_place(scope):
    found = [scope(path) for path in ("/work/api", "/a/home/api", "/bb/home/api", "/work/api")]
    assert found[:2] == ["api", "api@home"] and len(set(found)) == 3 and found[3] == "api"


def test_a_repository_keeps_its_scope_through_its_first_commit_a_move_and_a_new_remote(scope):
    life = [
        scope(),
        scope(first_commit="a1"),
        scope("/moved/to/api", inode=len("/work/api"), first_commit="a1"),
        scope("/copy/on/laptop/api", machine="laptop", first_commit="a1"),
        scope(first_commit="a1", origin=ACME),
        scope(first_commit="a1", origin="example.invalid/renamed/api"),
    ]
    assert set(life) == {"api"}


def test_another_repository_in_the_same_folder_or_from_the_same_template_is_not_the_same(scope):
    scope()
    scope(origin=ACME, first_commit="a1")
    assert scope(origin=ZENITH, first_commit="b2") == "api@zenith"
    assert scope("/third/api", origin="example.invalid/third/api", first_commit="a1") == "api@third"


def test_only_looking_claims_nothing(scope):
    assert [scope(origin=ACME, claim=False), scope("/other/api", origin=ZENITH)] == ["api", "api"]


def test_a_restored_home_gives_each_repository_its_scope_again(scope, memory):
    memory.submit("The orders database listens on port 7001.", scope="api@zenith")
    assert [scope("/other/api", origin=ZENITH), scope(origin=ACME)] == ["api@zenith", "api"]


def test_the_owner_is_told_of_the_second_repository(scope, memory, travel):
    def told():
        return [finding.message for finding in examine(memory.runtime).news if finding.check == "scopes"]

    scope(origin=ACME)
    assert told() == []
    scope("/other/api", origin=ZENITH)
    (message,) = told()
    assert ACME in message and "api@zenith" in message
    travel(days=4)
    assert told() == []
