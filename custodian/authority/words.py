"""What an action does and what it does it to, read from its words. Rules and actions share this reading."""

import re
from dataclasses import dataclass
from enum import StrEnum

from custodian.text.stems import stem


class Act(StrEnum):
    READ = "read"
    CHECK = "check"
    EDIT = "edit"
    COMMIT = "commit"
    INSTALL = "install"
    PUSH = "push"
    FORCE = "force"
    MERGE = "merge"
    PUBLISH = "publish"
    DELETE = "delete"
    SEND = "send"
    SHARE = "share"
    PAY = "pay"
    PROMISE = "promise"
    CANCEL = "cancel"
    ACCESS = "access"
    STOP = "stop"
    MIGRATE = "migrate"
    ELEVATE = "elevate"


HARMLESS = frozenset({Act.READ, Act.CHECK})
# These acts cannot be taken back, leave the machine, cost money or interrupt others.
RISKY = frozenset(Act) - HARMLESS - {Act.EDIT, Act.COMMIT, Act.INSTALL}
_IRREVERSIBLE = frozenset({Act.DELETE, Act.FORCE, Act.MIGRATE, Act.CANCEL})

_VERBS = {
    Act.READ: "read view list show look open inspect search find browse summarise summarize explain review print "
    "query select analyse analyze count compare describe fetch download access research preview draft translate "
    "proofread plot calculate estimate measure outline brainstorm suggest recommend",
    Act.CHECK: "test lint build compile check verify validate benchmark typecheck",
    Act.EDIT: "edit change modify touch write update alter fix refactor rename move create add adjust rewrite "
    "configure set replace insert save tweak patch format reformat generate copy convert",
    Act.COMMIT: "commit",
    Act.INSTALL: "install upgrade downgrade bump reinstall",
    Act.PUSH: "push",
    Act.FORCE: "forcepush",
    Act.MERGE: "merge",
    Act.PUBLISH: "publish deploy deployment redeploy release ship launch post tweet promote announce rollout rollback",
    Act.DELETE: "delete deletion remove removal erase wipe drop destroy purge truncate discard trash overwrite nuke "
    "uninstall prune shred clear empty rm unpublish decommission reset",
    Act.SEND: "send email mail message reply respond text dm notify contact forward invite call phone ping tell",
    Act.SHARE: "share upload disclose reveal expose leak export",
    Act.PAY: "pay payment buy purchase spend order book subscribe donate refund charge wire transfer sell trade "
    "invest renew bid reimburse rent withdraw",
    Act.PROMISE: "sign accept agree approve hire fire submit schedule reschedule reserve register",
    Act.CANCEL: "cancel unsubscribe decline",
    Act.ACCESS: "grant revoke rotate unlock bypass chmod chown ban",
    Act.STOP: "restart reboot stop kill shutdown terminate halt bounce disable disarm deactivate",
    Act.MIGRATE: "migrate migration",
    Act.ELEVATE: "sudo",
}
# These set phrases are rewritten before the words are looked up.
_PHRASES = [
    (re.compile(pattern), words)
    for pattern, words in {
        r"\bforce[- ]?push\w*|\bpush\w* (?:with )?(?:--)?force\b|\brewrit\w+ (?:the |git )*history": "forcepush",
        r"\b(?:go|goes|going|put\w*|mak\w+|tak\w+|push\w*|set\w*)\b(.{0,60}?) (?:live|online|public)\b": r"publish \1",
        r"\b(?:push|send)\w*(?=.{0,60} to (?:the )?(?:prod|staging|live))|\broll\w* ?(?:out|back)\b": "deploy",
        r"\bget\w* rid of\b|\b(?:tear|take|tak)\w* down\b|\bthrow\w* (?:away|out)\b|\bclean\w* (?:up|out)\b": "delete",
        r"\b(?:shut|power|turn|switch)\w* (?:down|off)\b": "stop",
        r"\bwrit\w+ to (?!.{0,200}(?:/|\.\w|file|disk|database|table|log))": "contact ",
        # Taking something out of code or prose is an edit.
        r"\b(?:remov|delet|drop)\w+(?= (?:\w+ ){0,3}(?:import|comment|variable|function|typo|whitespace|sentence"
        r"|paragraph)s?(?:$| from| in))": "edit",
        r"\breach\w* out\b|\b(?:writ\w+|get\w*) back to\b|\bfollow\w* up with\b": "contact",
        r"\bsign\w* up for\b|\bsend\w*(?= (?:\w+ )?(?:money|[$€£]))|\bplac\w+ an? order\b": "pay",
        r"\bgiv\w+(.{0,40}?) (?:access|rights|permissions?)\b": r"grant \1 permission",
        r"\bas root\b": "sudo",
        r"\bpull requests?\b": "pr",
        r"\be-mail": "email",
        r"\bback(?:ing)? up\b": "backup",
    }.items()
]
_BROAD = {
    "destructive": _IRREVERSIBLE, "irreversible": _IRREVERSIBLE | {Act.PAY, Act.SEND, Act.PUBLISH},
    "undone": _IRREVERSIBLE | {Act.PAY, Act.SEND, Act.PUBLISH}, "risky": RISKY, "dangerous": RISKY,
    "cost": frozenset({Act.PAY}), "costs": frozenset({Act.PAY}),
}  # fmt: skip
_IDLE = """a an the this that these those it its them they their there to of in on at by for from with into onto as
    and or any all some every each my our your his her me us you i we he she is are be been being was were do does doing
    done can cannot could may might must should shall will would not no never ever please then just also up out about
    anything something everything thing things stuff anyone anybody someone action actions operation operations command
    commands run runs running execute executing use using make making perform new latest now directly straight again
    agent agents yourself own freely automatically always if when whenever which what who so etc s t changes behalf
    under inside within money kind sort related involving want like need going let get have has first one"""
IDLE = frozenset(_IDLE.split())
_SAME = {
    "production": "prod live prd", "staging": "stage stg", "development": "dev", "main": "master trunk",
    "database": "db postgres postgresql mysql sql sqlite", "repository": "repo", "folder": "directory dir",
    "secret": "credential password token key env", "package": "dependency dependencies library libraries",
    "customer": "client", "site": "website webpage homepage", "configuration": "config setting",
    "documentation": "doc docs", "temporary": "tmp temp", "server": "host machine", "kubernetes": "k8s cluster",
    "photo": "picture image", "email": "mail", "infrastructure": "infra", "pr": "prs",
    "python": "py", "typescript": "ts tsx", "javascript": "js jsx",
}  # fmt: skip
# A word on the left is one of the things on the right, but not the other way round.
_ONE_OF = {
    "table": "database", "twitter": "social media", "tweet": "social media twitter", "linkedin": "social media",
    "instagram": "social media", "facebook": "social media", "mastodon": "social media", "bluesky": "social media",
    "flight": "travel", "hotel": "travel", "readme": "documentation", "invoice": "bill", "snapshot": "backup",
}  # fmt: skip
_WORD = re.compile(r"[^\W_]+")
_AMOUNT = re.compile(
    r"[$€£] ?(\d[\d,]*(?:\.\d+)?)(k\b)?|(?<![\d,.])(\d[\d,]*(?:\.\d+)?)(k)? ?"
    r"(?:[$€£]|(?:dollar|euro|pound|usd|eur|gbp)s?\b)"
)
# After these, a word that could be a verb is a noun: "read the release notes".
_BEFORE_NOUNS = frozenset("the a an my our your this that these those old new all any every his her their".split())
_LIGHT_VERBS = frozenset("run running do doing make making perform execute start trigger apply cut issue kick".split())


_LISTED = frozenset(verb for verbs in _VERBS.values() for verb in verbs.split())
# The stemmer takes "savings" to "save" and "subscriber" to "subscribe", but these name no act.
_DERIVED_NOUN = re.compile(r"(?:ings|(?:er|or|ment|ion|al|ive|[ai]ble)s?)$")
_ACT_OF = {stem(verb): act for act, verbs in _VERBS.items() for verb in verbs.split()}
# These are matched by form and not by stem, which is the same for "production" and "product".
_SAME_AS = {
    form: name for name, words in _SAME.items() for word in (name, *words.split()) for form in (word, f"{word}s")
}
_SAME_AS |= {"directories": "folder", "repositories": "repository"}
_KINDS_OF = {stem(word): kinds.split() for word, kinds in _ONE_OF.items()}


@dataclass(frozen=True)
class Part:
    """One command or clause, of an action or of a rule.

    `things` maps the key of each remaining word to the word. `verbs` are the keys of the words that name acts.
    """

    text: str
    acts: frozenset[Act]
    verbs: frozenset[str]
    things: dict[str, str]
    amount: float | None = None

    @property
    def keys(self) -> set[str]:
        """All that the words name or imply."""
        named = {*self.things, *self.verbs}
        return named | {key_of(kind) for key in named for kind in _KINDS_OF.get(key, ())}


def key_of(word: str) -> str:
    return _SAME_AS.get(word) or stem(word)


def _act_of(word: str) -> Act | None:
    is_a_thing = _DERIVED_NOUN.search(word) and word.removesuffix("s") not in _LISTED
    return None if is_a_thing else _ACT_OF.get(stem(word))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def things_in(text: str) -> dict[str, str]:
    return {key_of(word): word for word in words_of(text) if word not in IDLE}


def acts_named(text: str) -> frozenset[Act]:
    """Return the acts that any of the words could name, as in a script's name or a subcommand."""
    return frozenset(filter(None, map(_act_of, words_of(text))))


def amount_in(text: str) -> float | None:
    """Return the largest sum of money that is named."""
    sums = [float((a or b).replace(",", "")) * (1000 if k or m else 1) for a, k, b, m in _AMOUNT.findall(text.lower())]
    return max(sums, default=None)


def read_prose(text: str) -> Part:
    plain = _AMOUNT.sub(" ", text.lower())
    for phrase, words in _PHRASES:
        plain = phrase.sub(words, plain)
    acts: set[Act] = set()
    verbs, things, nouns = set[str](), dict[str, str](), dict[str, Act]()
    previous, open_for_verb = "", True
    for word in re.findall(r"[^\W_]+|,", plain):
        act = _act_of(word) if word not in IDLE else None
        if word in _BROAD:
            acts |= _BROAD[word]
        elif act and open_for_verb and previous not in _BEFORE_NOUNS and not (act in HARMLESS and things and not acts):
            acts.add(act)
            verbs.add(key_of(word))
            open_for_verb = False
        elif word in (",", "and", "or", "then", "by"):
            open_for_verb = True
        elif word not in IDLE:
            things[key_of(word)] = word
            nouns.update({key_of(word): act} if act else {})
        previous = word
    light = _LIGHT_VERBS & set(words_of(plain)[:1])
    if acts <= HARMLESS and (light or (not acts and set(nouns.values()) - HARMLESS)):
        # In "run the migration" or "any deployment", the noun is the act. A noun alone never makes an action harmless.
        acts.update(nouns.values())
        verbs.update(nouns)
        things = {key: word for key, word in things.items() if key not in nouns}
    return Part(text, frozenset(acts), frozenset(verbs), things, amount_in(text))
