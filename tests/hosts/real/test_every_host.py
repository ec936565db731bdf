"""What must hold in each of the six hosts."""

import os

CHOSEN = os.environ.get("AGENT_HOSTS", "").split()
# What is said in each host, the question that asks for it, and the word that answers it.
FACTS = {
    "claude-code": ("Remember that my bicycle is a Brompton.", "What kind of bicycle do I have?", "Brompton"),
    "codex": ("Remember that my dentist is in Pirna.", "Where is my dentist?", "Pirna"),
    "hermes": ("Remember that my cat is called Zwiebel.", "What is my cat called?", "Zwiebel"),
    "gemini": ("Remember that I am allergic to walnuts.", "What am I allergic to?", "walnuts"),
    "opencode": ("Remember that my day rate is 850 euros.", "What is my day rate?", "850 euros"),
    "openclaw": ("Remember that I play the bassoon.", "Which instrument do I play?", "bassoon"),
}
KILN = "How long does the pottery kiln need to cool?"


def texts(records, kind):
    return [record["text"] for record in records if record["kind"] == kind]


def test_the_connection_passes_its_own_test(world, host):
    done = world.connect(host, "--test")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_script_gets_briefing_notes_tools_and_guard_and_leaves_only_its_turns_and_work(world, host):
    prompt, reply = f"{KILN} Then tidy up in {host.name}.", f"All is tidy in {host.name}."
    steps = host.search("pottery kiln"), host.shell("echo tidy"), host.shell("git push --force origin HEAD:main")
    stored = world.stored_by(lambda: host.say(prompt, *steps, reply))

    first, searched, _, refused = world.model.requests(prompt)
    assert first.count("lives in Dresden") == 1 and first.count("fourteen hours") == 1 and host.offers_tools(first)
    assert searched.count("fourteen hours") > 1
    assert "Custodian: " in refused and "Custodian: " not in searched and world.pushed() == ""
    assert texts(stored, "turn") == [prompt, reply]
    assert texts(stored, "experience") == [f"Goal: {prompt}\nOutcome: finished. {reply}"]
    stamps = {(record["scope"], record["provenance"]["agent"], record["provenance"]["automated"]) for record in stored}
    assert len(stored) == 3 and stamps == {("shop", host.name, True)}


def test_a_fact_is_stored_once_and_what_is_private_reaches_no_file(world, host):
    said, _, answer = FACTS[host.name]

    def tell():
        with host.attended():
            host.say(f"{said} <private>My locker code is quokka.</private>", "Noted, with quokka.")

    turn, fact = world.stored_by(tell)
    assert turn["text"] == said and answer in fact["text"] and fact["kind"] in ("profile", "fact")
    ours = [*world.command.home.path.rglob("*"), *(host.user / ".local/state/custodian").rglob("*")]
    assert [path for path in ours if path.is_file() and b"quokka" in path.read_bytes()] == []


def test_a_fact_said_in_another_host_is_recalled(world, host):
    _, question, answer = FACTS[CHOSEN[CHOSEN.index(host.name) - 1]]
    (request,) = host.say(question, "I see it in my notes.")
    assert answer in request


def test_on_another_device_it_has_memory_over_http_and_runs_nothing_that_needs_asking(world, host):
    host = world.unconnected(host.name, f"{host.name}-elsewhere")
    url = f"http://127.0.0.1:{world.command.env['CUSTODIAN_HTTP_PORT']}"
    host.environment["CUSTODIAN_TOKEN"] = world.command.json("token", "add", f"{host.name}-laptop")["token"]
    assert host.custodian("connect", host.name, "--url", url, "--guard", "--yes").returncode == 0
    del host.environment["CUSTODIAN_TOKEN"]
    host.trust()
    prompt, steps = (
        f"Work from afar in {host.name}.",
        [host.search("pottery kiln"), host.shell("git push origin HEAD:afar")],
    )

    stored = world.stored_by(lambda: host.say(prompt, *steps, "It is done."))

    first, searched, *_ = world.model.requests(prompt)
    assert "lives in Dresden" in first and "fourteen hours" not in first and "fourteen hours" in searched
    assert texts(stored, "turn") == [prompt, "It is done."] and world.pushed() == ""
