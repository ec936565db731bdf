"""The terms of a rule that came as plain text: which actions it governs, to what effect, with which steps."""

import re

from custodian.authority.words import read_prose
from custodian.domain.record import Effect, Record, Value
from custodian.text.owner import OWNER_NOUNS
from custodian.text.sentences import sentences

STRICTEST_FIRST = (Effect.DENY, Effect.REQUIRE, Effect.ALLOW)
_ASK_THE_OWNER = "Get the owner's approval"

_OWNER = "|".join(OWNER_NOUNS)
_NEVER = (
    r"(?:never(?: ever)?|do not|don't|must not|mustn't|may not|should not|shouldn't|cannot|can't|shall not|avoid|no"
    r"|(?:is|are) not (?:allowed|permitted) to|under no circumstances|refrain from|stay (?:away from|out of))"
)
_WHO = r"(?:(?:you|agents?|the (?:agent|assistant)|an agent|claude|we|i|please|it is|it's|you are|you're) )?"
_UNASKED = r" (?:without (?:asking|checking|(?:my |any )?(?:approval|permission|confirmation))\b.*|freely|on your own)"
_MAY = r"(?:may|can|(?:is |are )?(?:allowed|permitted|free|fine|ok|okay) to|feel free to|go ahead and)"
_NO_NEED = r"(?:no need to|(?:don't|do not|never) (?:need|have) to|don't|do not|never) (?:ask|check|confirm|wait)"
# Each names the `action`, and perhaps a `step`. The first that matches holds.
_FORMS = [
    (effect, re.compile(pattern, re.IGNORECASE))
    for effect, pattern in (
        (Effect.ALLOW, rf"{_WHO}{_NO_NEED}(?: \w+){{0,3}}? (?:before|for|when|to) (?P<action>.+)"),
        (Effect.ALLOW, r"(?P<action>.+?) (?:needs? no|requires? no|do(?:es)?(?: not|n't) (?:need|require)) .+"),
        (Effect.REQUIRE, rf"{_WHO}(?:never|don't|do not) forget to (?P<step>.+?) (?:before|when|after) (?P<action>.+)"),
        (Effect.REQUIRE, rf"(?:.*? )??{_NEVER} (?P<action>.+?),? (?:without|unless|until|before) (?P<step>.+)"),
        (
            Effect.DENY,
            r"(?P<action>.+?) (?:is|are) (?:\w+ly )?(?:forbidden|prohibited|banned|off.limits|not allowed).*",
        ),
        (Effect.DENY, r"only (?!.*\b(?:after|if|when|once|with)\b).+? (?:may|can|is allowed to) (?P<action>.+)"),
        (Effect.DENY, r"(?:always )?use \S+,? (?:not|instead of|rather than) (?P<action>.+)"),
        (Effect.DENY, r"(?:nobody|no one|no agent) (?:may|can|should|must|is allowed to) (?P<action>.+)"),
        (Effect.DENY, rf"(?P<topic>.+?) (?:must |should |may |is |are )?{_NEVER} (?:to )?be (?P<action>.+)"),
        (Effect.DENY, r"(?P<topic>.+?) (?:must|should|may) (?:never|not) (?P<action>.+)"),
        (Effect.DENY, rf"(?:.*? )??(?:must |should )?{_NEVER} (?P<action>.+)"),
        (Effect.REQUIRE, rf"{_WHO}(?:{_MAY} )?(?P<action>.+?),? only (?P<step>(?:after|if|when|once|with) .+)"),
        (Effect.REQUIRE, rf"{_WHO}(?:{_MAY} )?only (?P<action>.+?) (?P<step>(?:after|if|when|once|with) .+)"),
        (Effect.REQUIRE, rf"{_WHO}{_MAY} (?P<action>.+?),? (?P<step>(?:after|if|once|when|as long as|provided) .+)"),
        (Effect.REQUIRE, r"(?:before|prior to) (?P<action>.+?), (?P<step>.+)"),
        (
            Effect.REQUIRE,
            r"(?P<topic>.+?) (?:must|should|has to|have to|needs? to) (?P<step>.+?) before (?P<action>.+)",
        ),
        (Effect.REQUIRE, r"(?P<step>.+?) (?:before|prior to) (?P<action>.+)"),
        (Effect.ALLOW, rf"{_WHO}(?:always )?{_MAY} (?P<action>.+?)(?:{_UNASKED})?"),
        (Effect.ALLOW, r"(?P<action>.+?) (?:is|are) (?:always )?(?:allowed|permitted|fine|ok|okay|pre-?approved)"),
        (Effect.ALLOW, r"(?P<topic>.+?) (?:may|can) be (?P<action>\w+)(?:" + _UNASKED + ")?"),
        (Effect.ALLOW, rf"(?P<action>.+?){_UNASKED}"),
        (Effect.REQUIRE, r"(?P<action>.+?) (?:always )?(?:requires?|needs?|must|should|ha(?:s|ve) to) (?P<step>.+)"),
        (Effect.REQUIRE, r"(?P<step>.+?) (?:when|whenever|if|after|for|on) (?P<action>.+)"),
    )
]
_TOPIC = re.compile(r"(?i)(?:for|on|in|when|whenever|if|with|regarding) (?P<topic>[^,:]+)[,:] (?P<rest>.+)")
_HEADING = re.compile(r"[^:.]{1,120}: (?=\S)")
_BREAK = re.compile(r"(?i);\s+|,? but |(?:,| and| -| —) (?=(?:never|don't|do not|always)\b)")
_REASON = re.compile(
    r"(?i),? (?:because|since|so that|as it|under any circumstances|at all|no matter)\b.*|, ever$| \(.*?\)"
)


class Terms(Value):
    governs: list[str]
    effect: Effect
    requires: list[str] = []


def proposed_terms(text: str) -> Terms:
    """Return the terms that a rule's text suggests.

    For a rule with several clauses, they are those of the strictest.
    """
    clauses = _clauses(text)
    effect = min((clause.effect for clause in clauses), key=STRICTEST_FIRST.index)
    chosen = [clause for clause in clauses if clause.effect is effect]
    governs = dict.fromkeys(phrase for clause in chosen for phrase in clause.governs)
    return Terms(
        governs=list(governs), effect=effect, requires=list(dict.fromkeys(s for c in chosen for s in c.requires))
    )


def terms_of(rule: Record) -> list[Terms]:
    """Return what a rule lays down: the terms that it came with, and where those are missing, what its text says."""
    if not (rule.governs or rule.effect or rule.requires):
        return _clauses(rule.text)
    proposed = proposed_terms(rule.text)
    # A rule that permits and names steps permits only after them.
    effect = Effect.REQUIRE if rule.requires and rule.effect is not Effect.DENY else rule.effect or proposed.effect
    steps = (rule.requires or proposed.requires or [rule.text]) if effect is Effect.REQUIRE else []
    agreeing = [phrase for clause in _clauses(rule.text) if clause.effect is effect for phrase in clause.governs]
    return [Terms(governs=rule.governs or agreeing or proposed.governs, effect=effect, requires=steps)]


def _clauses(text: str) -> list[Terms]:
    found: list[Terms] = []
    plain = re.sub(r"\*\*|^[-*] ", "", text.replace("’", "'"))[:2000]
    pieces = (piece for span in sentences(plain) for piece in _BREAK.split(span.of(plain)))
    for sentence in filter(None, (piece.strip(" .!;,") for piece in pieces)):
        if terms := _clause(_REASON.sub("", sentence), found[-1].governs[0] if found else ""):
            found.append(terms)
    # A rule in no known form is itself the step to keep to, wherever its words apply.
    return found or [
        Terms(governs=[re.sub(r"(?i)^always ", "", plain).strip(" .")], effect=Effect.REQUIRE, requires=[text])
    ]


def _clause(sentence: str, earlier: str) -> Terms | None:
    topic = ""
    if led := _TOPIC.fullmatch(sentence):
        topic, sentence = led["topic"], led["rest"]
    elif (heading := _HEADING.match(sentence)) and _clause(sentence[heading.end() :], earlier):
        sentence = sentence[heading.end() :]
    if earlier and (short := re.fullmatch(r"(?i)(?:never|not) ((?:to|on|in|from|for) .+)", sentence)):
        # An example is "You may deploy to staging, but never to production."
        sentence = f"never {earlier.split()[0]} {short[1]}"
    for effect, form in _FORMS:
        if found := form.fullmatch(sentence):
            parts = found.groupdict()
            action = re.sub(r"(?i)^(?:you|i|we|they) ", "", parts["action"])
            if re.fullmatch(rf"(?i){_WHO}", f"{action} "):
                break
            subject = "" if re.fullmatch(rf"(?i){_WHO}", f"{parts.get('topic')} ") else parts.get("topic")
            governs = " ".join(filter(None, [action, subject, topic and f"({topic})"]))
            return Terms(governs=[governs], effect=effect, requires=[_step(parts["step"])] if "step" in parts else [])
    if topic or (earlier and re.search(r"(?i)\b(?:ask|first)\b", sentence)):
        return Terms(governs=[topic or earlier], effect=Effect.REQUIRE, requires=[_step(sentence)])
    if (first := re.fullmatch(r"(.+?)[:,] (.*\b(?:ask|first)\b.*)", sentence)) and read_prose(first[1]).acts:
        return Terms(governs=[first[1]], effect=Effect.REQUIRE, requires=[_step(first[2])])
    return None


def _step(words: str) -> str:
    step = re.sub(rf"(?i)^{_WHO}(?:always |must |should |be )*", "", words.strip())
    if re.fullmatch(
        rf"(?i)(?:ask|asking|check with|checking with|confirm with)(?: me| the (?:{_OWNER}))?(?: first)?", step
    ):
        return _ASK_THE_OWNER
    return step[:1].upper() + step[1:] if step else words
