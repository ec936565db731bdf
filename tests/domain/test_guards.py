import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from custodian.domain.judging.findings import (
    Finding,
    PairScores,
    Relation,
    Thresholds,
    _weigh_distance,
    relate,
    weigh_together,
)
from custodian.domain.judging.guards import why_not_duplicate, why_not_replace
from custodian.text.language import is_measured
from custodian.text.numbers.spelling import respell_pair

SAME = PairScores(duplicate=1, updates=0, extends=0, new=0)
CHANGED = PairScores(duplicate=0, updates=1, extends=0, new=0)


def relation(old, new, scores):
    return relate(old, new, scores, Thresholds()).relation


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("The pool holds 20 connections.", "The pool holds twenty-one connections.", "number"),
        ("The job times out after 30 seconds.", "The job times out after 30 minutes.", "number"),
        ("The limit is 1000 MB.", "The limit is 1010 MB.", "number"),
        ("The fee is $40.", "The fee is €40.", "number"),
        ("The freezer is at -18 degrees.", "The freezer is at 18 degrees.", "number"),
        ("The call is at 9 am.", "The call is at 9 pm.", "number"),
        ("The call is at 9:15.", "The call is at 9:45.", "number"),
        ("The call is at 9:30.", "The call is at 9:00.", "number"),
        ("The audit is on 4 June.", "The audit is on 4 July.", "date"),
        ("The audit is on 2026-03-04.", "The audit is on 2026-04-03.", "date"),
        ("The audit is on Tuesday.", "The audit is on Thursday.", "date"),
        ("The tool needs Python 3.1.", "The tool needs Python 3.10.", "number"),
        ("The gateway is 10.0.1.2.", "The gateway is 10.0.2.1.", "number"),
        ("The logs are in /var/log/app.", "The logs are in /var/lib/app.", "identifier"),
        ("The data is on sda1.", "The data is on sdb1.", "identifier"),
        ("The tool is written in C++.", "The tool is written in C#.", "identifier"),
        ("The spare key is with Daniel.", "The spare key is with Daniela.", "name"),
        ("The spare key is with Ann.", "The spare key is with Adrian.", "name"),
        ("Ana has the spare key.", "Ava has the spare key.", "name"),
        ("The shop delivers on the island.", "The shop doesn't deliver on the island.", "negated"),
        ("The agent can't merge to main.", "The agent can merge to main.", "negated"),
        ("Imke reports to Joao.", "Joao reports to Imke.", "roles"),
        ("I owe Ravi ten euros.", "Ravi owes me ten euros.", "roles"),
        ("The sync copies from the laptop to the server.", "The sync copies from the server to the laptop.", "roles"),
    ],
)
def test_a_visible_difference_is_never_a_duplicate_however_sure_the_judge(old, new, difference):
    assert difference in why_not_duplicate(old, new)
    assert relation(old, new, SAME) is Relation.CONFLICT


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The hall seats 1,250 people.", "The hall seats one thousand two hundred and fifty people."),
        ("The grant is $1.1 million.", "The grant is $1,100,000."),
        ("The job times out after 90 minutes.", "The job times out after an hour and a half."),
        ("The film lasts 104 minutes.", "The film lasts 1 hour 44 minutes."),
        ("The upload limit is 2 GB.", "The upload limit is 2048 MB."),
        ("The call is at 15:30.", "The call is at 3.30 pm."),
        ("The call is at 7:45.", "The call is at quarter to eight."),
        ("The audit is on 2026-03-04.", "The audit is on the fourth of March 2026."),
        ("The audit is on Tuesday 4 June at the Leeds office.", "The audit is in June."),
        ("The service runs on Kubernetes with PostgreSQL.", "The service runs on k8s with Postgres."),
        ("Use tabs, not spaces.", "Use tabs."),
        ("The agent must not send email.", "The agent is forbidden to send email."),
        ("Imke reviewed the contract.", "The contract was reviewed by Imke."),
        ("Imke and Joao have keys.", "Joao and Imke have keys."),
        ("On Mondays after lunch Imke waters the ferns.", "Imke waters the ferns after lunch on Mondays."),
        ("The treasurer is Imke.", "Imke is the treasurer."),
        ("Because the lift is broken, we take the stairs.", "We take the stairs because the lift is broken."),
    ],
)
def test_another_spelling_or_less_detail_is_still_a_duplicate(old, new):
    assert relation(old, new, SAME) is Relation.DUPLICATE


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Ticket AB-17 is assigned to Imke.", "Ticket AB-18 is assigned to Joao."),
        ("Ticket AB-17 is assigned to Imke.", "Ticket AB-18 is assigned to Imke."),
        ("Imke's extension is 204.", "Joao's extension is 310."),
        ("The office is in Ghent. The warehouse opens at six.", "The office is in Lille."),
    ],
)
def test_a_record_about_something_else_or_about_more_is_flagged_and_not_replaced(old, new):
    assert relation(old, new, CHANGED) is Relation.CONFLICT


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Ticket AB-17 is assigned to Imke.", "Ticket AB-17 is assigned to Joao."),
        ("Imke is the treasurer.", "Joao is the treasurer."),
        ("Dr. Okoro is the user's dentist.", "I have changed dentists and see Dr. Lind."),
        ("La oficina está en el centro de Vigo.", "La oficina está en el centro de Lugo."),
    ],
)
def test_a_plain_correction_replaces(old, new):
    assert relation(old, new, CHANGED) is Relation.UPDATES


@pytest.mark.parametrize(
    "text", ["会议在星期二。", "Встреча во вторник.", "Mieszkam w Krakowie.", "Ik woon nu in Gent."]
)
def test_an_unmeasured_language_is_flagged_and_never_hidden(text):
    assert relation(text, text, SAME) is Relation.CONFLICT
    assert relation("The meeting is on Monday.", text, CHANGED) is Relation.CONFLICT
    assert relation(text, text, PairScores(duplicate=0, updates=0.6, extends=0, new=0.4)) is Relation.NEW


@pytest.mark.parametrize("text", ["port=6432", "alias k=kubectl", "Tobias Achterberg resides in Utrecht."])
def test_terse_notes_and_foreign_names_count_as_english(text):
    assert is_measured(text)


def test_a_change_to_one_part_of_a_record_is_a_conflict():
    scores = PairScores(duplicate=0, updates=0.1, extends=0, new=0, partial=0.9)
    assert relation("Imke lives in Ghent and teaches.", "Imke moved to Lille.", scores) is Relation.CONFLICT


def test_one_correction_replaces_a_second_record_only_when_nearly_certain():
    findings = [Finding(Relation.UPDATES, certainty, "") for certainty in (0.9, 0.995, 0.99)]
    assert [f.relation for f in weigh_together(findings)] == [Relation.CONFLICT, Relation.UPDATES, Relation.UPDATES]


PIECES = st.sampled_from([*"0 12 1,5 3.10 9:30 pm h m k - / . , % $ ² ٣ e99 half to not Ana and".split(" "), " ", "\n"])


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join))
def test_no_text_breaks_the_guards_or_differs_from_itself(text):
    assert why_not_duplicate(text, text) is None
    assert why_not_replace(text, text) is None
    assert why_not_duplicate(*respell_pair(text, text)) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("It cost $1.2 million.", "It cost $1,200,000."),
        ("It is on 2026-03-04 at 15:30.", "It is on March 4th 2026 at 3.30 pm."),
        ("It takes 90 minutes.", "It takes an hour and a half."),
        ("It holds 2 GB for 14 days.", "It holds 2048 MB for two weeks."),
        ("It holds 36 eggs, 6 of them brown.", "It holds three dozen eggs, half a dozen of them brown."),
        ("It holds 24 or 12.", "It holds 2 dozen or a dozen."),
        ("It costs €2,500 or $40.", "It costs 2.5k euros or USD 40."),
        ("It raised $3,100,000 and €40,000.", "It raised $3.1M and €40K."),
        ("It costs £1,200.", "It costs twelve hundred pounds."),
        ("It is on the twenty-first of May.", "It is on May 21."),
        ("It serves 1.5M readers, half of them abroad.", "It serves 1,500,000 readers, 50% of them abroad."),
        ("Fällig am 04.03.2026.", "Fällig am 4. März 2026."),
        ("Vence el 2026-03-04.", "Vence el 4 de marzo de 2026."),
        ("It seats 125.", "It seats one hundred and twenty-five."),
    ],
)
def test_the_judge_reads_one_value_in_one_spelling(old, new):
    assert len(set(respell_pair(old, new))) == 1


def test_a_list_may_be_moved_and_reordered_but_not_exchanged_with_its_subject():
    old = "The choir will not sing hymns, carols or sea shanties."
    assert why_not_duplicate(old, "Sea shanties, hymns and carols are what the choir will not sing.") is None
    assert why_not_duplicate("Imke trains Joao, Ana and Piet.", "Piet trains Joao, Ana and Imke.")


def test_respelling_leaves_other_values_and_identifiers_alone():
    pair = ("It waits 30 minutes for v1.2k on build-2026-03-04.", "It waits 30 seconds, as one may.")
    assert respell_pair(*pair) == pair
    pair = ("The twenty-first cable is 5m long, and weighs 3 pounds.", "Half the cables cost £4.")
    assert respell_pair(*pair) == pair


def test_an_update_that_may_be_the_same_value_in_other_units_retires_nothing():
    pair = "The uplink has 1 Gbit/s.", "uplink 1000mbps"
    assert relation(*pair, PairScores(duplicate=0.06, updates=0.9, extends=0, new=0.04)) is Relation.CONFLICT
    assert relation(*pair, PairScores(duplicate=0, updates=0.9, extends=0, new=0.1)) is Relation.UPDATES


def test_a_command_that_has_lost_an_option_is_no_duplicate():
    same = PairScores(duplicate=1, updates=0, extends=0, new=0)
    assert relation("Pack it with tar -czf.", "Pack it with tar -cf.", same) is Relation.CONFLICT


def test_a_wordy_near_repeat_is_kept_unless_the_judge_is_nearly_certain():
    old, new = "Imke loves time with her kids.", "Imke enjoys unplugging outdoors and hanging around with her kids."
    assert relation(old, new, PairScores(duplicate=0.9, updates=0, extends=0, new=0.1)) is Relation.EXTENDS
    assert relation(old, new, SAME) is Relation.DUPLICATE


@pytest.mark.parametrize(
    ("found", "near", "far"),
    [(Relation.DUPLICATE, Relation.DUPLICATE, Relation.EXTENDS), (Relation.CONFLICT, Relation.CONFLICT, Relation.NEW)],
)
def test_a_middling_finding_counts_only_between_near_statements(found, near, far):
    results = [_weigh_distance("a", "b", Finding(found, 0.7, ""), cosine).relation for cosine in (0.9, 0.4)]
    assert results == [near, far]


def test_a_likely_correction_of_a_distant_record_is_only_flagged():
    results = [_weigh_distance("a", "b", Finding(Relation.UPDATES, 0.88, ""), cosine).relation for cosine in (0.7, 0.4)]
    assert results == [Relation.UPDATES, Relation.CONFLICT]


def test_statements_that_hardly_share_a_word_are_acted_on_only_with_near_certainty():
    results = [
        _weigh_distance("a", "b", Finding(Relation.UPDATES, sure, ""), 0.2).relation for sure in (0.96, 0.9, 0.8)
    ]
    assert results == [Relation.UPDATES, Relation.CONFLICT, Relation.NEW]
    assert _weigh_distance("a", "b", Finding(Relation.EXTENDS, 1.0, ""), 0.2).relation is Relation.NEW


@pytest.mark.parametrize(
    ("frame", "one", "other"),
    [
        ("Tidy up with `git branch {} topic`.", "-d", "-D"),
        ("Unpack it with tar {}.", "-xf", "-tf"),
        ("The job writes with {} run.log.", ">", ">>"),
        ("Alert when the load is {} 4.", "<", ">"),
        ("The project pins left-pad to {}1.2.", "^", "~"),
        ("It needs numpy{}2.1.", ">=", "=="),
        ("The uplink carries 40 {} a second.", "MB", "Mb"),
        ("The line has 40{}.", "Mbps", "MBps"),
        ("The unit draws 5 {}.", "mW", "MW"),
        ("The notes are in {}.", "/srv/Notes", "/srv/notes"),
        ("The notes are in {}.", "~/notes", "/notes"),
        ("The script reads {}.", "HTTP_PROXY", "http_proxy"),
        ("{} Renew the parking permit", "[ ]", "[x]"),
        ("{}Renew the parking permit", "", "✅ "),
        ("| Parking permit | {} |", "🟡", "🟢"),
        ("{0}Renew the parking permit{0}", "", "~~"),
        ("Der Server hat {} Kerne.", "sechzehn", "siebzehn"),
        ("Das Team hat {} Mitglieder.", "einundzwanzig", "zweiundzwanzig"),
        ("La réunion dure {} minutes.", "huit", "neuf"),
        ("La salle compte {} places.", "quatre-vingt-dix", "quatre-vingts"),
        ("La salle compte {} places.", "sept", "seize"),
        ("El equipo tiene {} personas.", "diez", "once"),
    ],
)
def test_capitals_symbols_and_number_words_are_meaning(frame, one, other):
    assert why_not_duplicate(frame.format(one), frame.format(other))
    assert why_not_duplicate(frame.format(other), frame.format(one))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Clear it with rm -rf.", "Clear it with `rm -fr`"),
        ("Push with -f.", "Push with --force."),
        ("The disk has 40 GB.", "the disk has 40gb"),
        ("The notes are in /srv/notes/.", "The notes are in `/srv/notes`."),
        ("Mail goes to Ana@Example.org.", "Mail goes to ana@example.org"),
        ("The bulletin -> Fridays", "The bulletin => Fridays"),
        ("Probation ends 1 September.", "Probation ends Sept 1."),
        ("Imke collects points.", "Imke collects miles, once yearly."),
        ("The job runs daily.", "The job runs once a day."),
        ("El equipo tiene once personas.", "El equipo tiene 11 personas."),
        ("La salle compte quatre-vingt-dix places.", "La salle compte 90 places."),
    ],
)
def test_another_way_to_write_the_same_code_or_number_is_no_difference(old, new):
    assert why_not_duplicate(old, new) is None


def test_what_one_option_does_never_replaces_what_its_capital_does():
    assert why_not_replace("git branch -d removes merged branches.", "git branch -D removes unmerged branches.")
    assert why_not_replace("The tidy job uses git branch -d.", "The tidy job now uses git branch -D.") is None


@pytest.mark.parametrize(
    "text",
    [
        "Ana are două pisici și un câine.",
        "My mieszkamy w Krakowie od trzech lat.",
        "Serverul are patru procesoare si ruleaza noaptea.",
        "Marek słucha The Beatles codziennie rano.",
        "Toplantı için not aldım.",
    ],
)
def test_a_word_that_english_also_has_does_not_make_a_language_measured(text):
    assert not is_measured(text)
