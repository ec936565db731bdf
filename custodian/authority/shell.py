"""An action as its parts: each command of a shell line, or each clause of a sentence."""

import re
import shlex
from collections.abc import Iterator

from custodian.authority.words import HARMLESS, RISKY, Act, Reading, acts_named, key_of, read_prose, things_in

_READERS = """ls cat head tail less more grep egrep rg ag fd wc pwd echo printf which whoami date tree stat file du df
    ps top diff sort uniq cut tr jq yq awk sed cd true sleep man uname id printenv basename dirname realpath export"""
_CHECKERS = "pytest mypy ruff eslint tsc jest vitest flake8 tox shellcheck pylint"
# What a program does whatever its arguments are, and words that a rule might use for it.
_PROGRAMS: dict[str, tuple[Act, str]] = {
    name: (act, about)
    for act, about, names in (
        (Act.READ, "file", _READERS),
        (Act.CHECK, "test", _CHECKERS),
        (Act.EDIT, "file", "cp mv mkdir touch ln tee vim nano patch tar unzip"),
        (Act.DELETE, "file folder", "rm rmdir unlink shred truncate del remove-item rimraf"),
        (Act.DELETE, "disk", "dd mkfs wipefs fdisk parted"),
        (Act.DELETE, "database", "dropdb"),
        (Act.STOP, "process server", "kill pkill killall reboot shutdown poweroff halt"),
        (Act.ACCESS, "permission", "chmod chown passwd useradd userdel usermod visudo crontab"),
        (Act.ACCESS, "firewall", "iptables ufw nft firewall-cmd"),
        (Act.SHARE, "file server", "scp rsync sftp"),
        (Act.SEND, "email", "sendmail mutt msmtp mailx"),
        (Act.PUBLISH, "", "ansible-playbook"),
    )
    for name in names.split()
}
# Programs whose subcommand says what they do.
_TOOLS = {
    name: about
    for about, names in {
        "repository": "git gh glab",
        "package": "npm pnpm yarn bun pip pip3 uv poetry cargo gem twine apt apt-get brew dnf conda",
        "database": "psql mysql sqlite3 mongosh redis-cli alembic prisma flyway",
        "kubernetes": "kubectl helm",
        "infrastructure": "terraform tofu pulumi aws gcloud az gsutil cdk",
        "site": "vercel netlify wrangler firebase",
        "container": "docker podman docker-compose",
        "service server": "systemctl service pm2",
        "": "make just go python python3 node npx rails rake gradle mvn fly flyctl heroku curl wget find stripe",
    }.items()
    for name in names.split()
}
_WRAPPERS = frozenset("sudo doas env time nohup nice timeout xargs exec command do then else watch".split())
_SHELLS = frozenset("sh bash zsh eval ssh".split())
# Uses that the subcommand's own word does not give away. The first that matches holds.
_USES = [
    (re.compile(pattern), acts)
    for pattern, acts in {
        r"^(?!curl|wget)\S+ .*--(?:dry-run|help|version)(?:=client)?(?: |$)": {Act.READ},
        r"^git\b.* push\b.* (?:-\w*f\w*|--force\S*|--mirror|\+\S+)(?: |$)|^git filter-": {Act.PUSH, Act.FORCE},
        r"^git\b.* push\b.* (?:--delete|-d|:\S+)(?: |$)": {Act.PUSH, Act.DELETE},
        r"^git (?:reset .*--hard|clean|branch .*-[dD]|stash (?:drop|clear)|checkout (?:-- |\.)|restore)": {Act.DELETE},
        r"^git (?:status|log|diff|show|blame|grep|fetch|remote|branch|rev-parse|ls-files)\b": {Act.READ},
        r"^git commit\b": {Act.COMMIT},
        r"^git (?:add|checkout|switch|stash|pull|reset|rebase|tag|clone|init)\b": {Act.EDIT},
        r"^(?:terraform|tofu|pulumi|kubectl|helm)\b.* (?:apply|up|upgrade|install|scale|set|patch)\b": {Act.PUBLISH},
        r"^vercel(?: --\S+)*$|^(?:docker|podman|gem) push|^twine upload|^gh release create": {Act.PUBLISH},
        r"^(?:npm|pnpm|yarn|bun|uv|poetry|cargo) (?:i|add|ci)\b": {Act.INSTALL},
        r"^(?:alembic|flyway|prisma)\b.* (?:upgrade|downgrade|migrate|push)\b": {Act.MIGRATE},
        r"^docker.* (?:down .*(?:-v|--volumes)|rmi)\b|^aws .* rb |^find .* (?:-delete|-exec\w* rm)\b": {Act.DELETE},
        r"^docker.* down\b": {Act.STOP},
        r"^(?:aws s3|gsutil) (?:cp|sync|mv) .* (?:s3|gs)://": {Act.SHARE},
        r"^gh (?:pr|issue) (?:create|comment|review|close)": {Act.SEND},
        r"^(?:curl|gh api) .*(?:-X ?|--request |--method )(?i:delete)": {Act.DELETE},
        r"^(?:curl|wget) (?:.* )?(?:-X ?(?i:post|put|patch)|-[dFT]\b|--(?:data|form|json|upload|post))": {Act.SEND},
        r"^(?:curl|wget|find) |^(?:kubectl|docker|terraform|systemctl) (?:get|logs|ps|plan|status)\b": {Act.READ},
        r"^sed (?:.* )?-\w*i": {Act.EDIT},
    }.items()
]
# Statements and calls that destroy, inside a query or a one-line program.
_DESTROYS = re.compile(
    r"(?i)\b(?:drop|truncate|delete|flushall|flushdb|rmtree|unlink|rmsync|os\.remove|dropdatabase)\b"
)
_ALTERS = re.compile(r"(?i)\b(?:update \S+ set|insert into|alter table)\b")
_LOOKS_LIKE_SHELL = re.compile(r"^(?:[.~]?/\S|\w+=\S|[\w-]+\.(?:sh|py)\b)|&&|\|| --?[a-zA-Z]|\$\(")
# Programs whose names also begin ordinary sentences.
_ALSO_ENGLISH = frozenset(
    """make go find just service kill reboot shutdown halt export sort cut touch patch file time watch do
    then truncate shred head date more fly command""".split()
)
_ENGLISH = re.compile(r"(?i) (?:the|an?|my|our|your|this|that|to|ahead|live|all) ")
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_CLAUSE_BREAK = re.compile(
    r"(?i)[;\n]|&&|\|+|\. |,? (?:and then|then|and|after|before|but|so that|to(?= \w+ (?:the|it|my)))\s|, "
)
_HERE_DOCUMENT = re.compile(
    r"""(?m)^(?P<before>.*?)<<-? ?(?P<quote>['"]?)(?P<end>\w+)(?P=quote)(?P<after>.*)\n"""
    r"(?P<body>(?s:.*?))^\t*(?P=end)$"
)
_INTERPRETER = re.compile(
    r"(?<![\w./-])(?:\w{0,2}sh|python3?|node|perl|ruby|psql|mysql|sqlite3|mongosh|redis-cli)(?!\S)"
)
_COMMENT = re.compile(r"(?m)^[ \t]*#.*$")
_DEEPEST = 4


def parts_of(action: str) -> list[Reading]:
    action = _COMMENT.sub("", action).strip().removeprefix("$ ") or action
    if _is_shell(action):
        return list(_commands(action, 0)) or [read_prose(action)]
    if (run := re.match(r"(?is)(?:run|execute|bash):? +[`'\"]?(.+?)[`'\"]?$", action)) and _is_shell(run[1]):
        return parts_of(run[1])
    quoted = [code for code in re.findall(r"`([^`]+)`", action) if _is_shell(code)]
    return [*_clauses(action), *(part for code in quoted for part in _commands(code, 0))]


def command_in(phrase: str) -> Reading | None:
    """The command that a rule names, with only the words that the rule itself uses."""
    code = re.sub(r"(?i)^(?:run|use|execute|running|using) ", "", phrase.replace("`", "").strip())
    program, _, rest = code.partition(" ")
    if program in _ALSO_ENGLISH or program not in (*_TOOLS, *_PROGRAMS):
        return None
    acts = frozenset().union(*(part.acts for part in _commands(code, 0))) if rest else frozenset[Act]()
    return Reading(phrase, acts - {Act.PUSH} if Act.FORCE in acts else acts, frozenset(), {
        key: word for key, word in things_in(code).items() if not (Act.FORCE in acts and word in ("force", "f"))
    })  # fmt: skip


def _is_shell(text: str) -> bool:
    first = text.split(maxsplit=1)[0] if text else ""
    if first in _ALSO_ENGLISH and _ENGLISH.search(text) and "&&" not in text:
        return False
    if first in (*_PROGRAMS, *_TOOLS, *_WRAPPERS, *_SHELLS):
        return True
    is_verb = first.rstrip(":").isalpha() and (read_prose(first).acts or first.lower() in ("run", "execute", "bash:"))
    return bool(_LOOKS_LIKE_SHELL.search(text)) and not is_verb


def _clauses(text: str) -> list[Reading]:
    """Each clause with a verb of its own. One that only says "it" is about what the others name."""
    clauses: list[str] = []
    for piece in filter(str.strip, _CLAUSE_BREAK.split(text)):
        if clauses and not (read_prose(piece.split()[0]).acts or read_prose(piece).acts & RISKY):
            clauses[-1] += f" and {piece}"
        else:
            clauses.append(piece)
    whole = read_prose(text)
    readings = [read_prose(clause) for clause in clauses]
    if len(readings) < 2:
        return [Reading(text, r.acts, r.verbs, r.things, r.amount) for r in readings] or [whole]
    return [
        Reading(r.text, r.acts, r.verbs, whole.things if _refers_back(r) else r.things, whole.amount) for r in readings
    ]


def _refers_back(clause: Reading) -> bool:
    return not clause.things or bool(re.search(r"(?i)\b(?:it|them)\b", clause.text))


def _inlined(document: re.Match[str]) -> str:
    """A here-document as what it is to its reader: a program for an interpreter, mere text for `cat` or `git`."""
    command, body = f"{document['before']} {document['after']}", document["body"]
    if _INTERPRETER.search(command):
        return f"{command} -c {shlex.quote(body)}"
    # Unless its delimiter is quoted, the shell runs the substitutions in it.
    run = [] if document["quote"] else [found[0] for found in _SUBSTITUTION.finditer(body)]
    return " ".join([command, *run])


def _commands(line: str, depth: int) -> Iterator[Reading]:
    line = _COMMENT.sub("", _HERE_DOCUMENT.sub(_inlined, line) if "<<" in line else line)
    if depth < _DEEPEST:
        for found in _SUBSTITUTION.finditer(line):
            yield from _commands(found[1] or found[2] or "", depth + 1)
    place = ""
    for words in _split(line):
        if words[0] == "cd":
            place = " ".join(words[1:])
        yield from _command(words, place, depth)


def _split(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line.replace("\\\n", " "), posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = re.findall(r"[;&|()\n]+|[^\s;&|()'\"]+", line)
    words: list[str] = []
    for token in (*tokens, ";"):
        if token.strip(";&|()\n"):
            words.append(token)
        elif words and token:
            yield words
            words = []


def _command(words: list[str], place: str, depth: int) -> Iterator[Reading]:
    text = " ".join(words)
    start = next((n for n, w in enumerate(words) if w not in _WRAPPERS and not re.match(r"\w+=|[-\d{]", w)), None)
    if start is None:
        return
    if words[0] in _WRAPPERS:
        # A wrapper's own options may take values, as in `sudo -u postgres psql`.
        start = max(start, next((n for n, w in enumerate(words) if w in _TOOLS or w in _PROGRAMS), 0))
    program, arguments = words[start].rpartition("/")[2].lower(), words[start + 1 :]
    acts, about = _acts_of("mkfs" if program.startswith("mkfs.") else program, arguments)
    if program in _SHELLS and depth < _DEEPEST:
        inner = [word for word in arguments if not word.startswith("-")]
        remote = inner.pop(0) if program == "ssh" and inner else ""
        # A shell with no script runs whatever is piped into it.
        acts = set() if inner or remote else {Act.ELEVATE}
        yield from _commands(" ".join(inner), depth + 1) if not remote else _remote(arguments, remote, depth)
    if {"sudo", "doas"} & set(words[:start]):
        acts.add(Act.ELEVATE)
    if re.search(r"(?:^| )\d?>>? ?(?!/dev/null|&)[^\s>]", text) and acts <= HARMLESS:
        acts = {Act.EDIT}
    things = things_in(f"{about} {place} {re.sub(r' -m .*', '', text) if program == 'git' else text}")
    yield Reading(text, frozenset(acts), frozenset({key_of(program)}), things)


def _remote(arguments: list[str], host: str, depth: int) -> Iterator[Reading]:
    start = next((n for n, word in enumerate(arguments) if _is_shell(word)), arguments.index(host) + 1)
    where = things_in(" ".join(["server", *arguments[:start]]))
    for part in _commands(" ".join(arguments[start:]), depth + 1):
        yield Reading(part.text, part.acts, part.verbs, {**part.things, **where})


def _acts_of(program: str, arguments: list[str]) -> tuple[set[Act], str]:
    line = " ".join([program, *arguments])
    line = re.sub(r"^git (?:-[Cc] \S+ )+", "git ", line)
    act, about = _PROGRAMS.get(program, (None, _TOOLS.get(program, "")))
    about += " branch" if re.match(r"git (?:push|merge|branch)", line) else ""
    for use, acts in _USES:
        if use.search(line) and not (act and act not in HARMLESS):
            return set(acts), about
    if act:
        return {Act.DELETE if program == "mv" and "/dev/null" in arguments else act}, about
    if about == "database" or {"-c", "-e"} & set(arguments):
        if _DESTROYS.search(line):
            return {Act.DELETE}, about
        if _ALTERS.search(line):
            return {Act.MIGRATE}, about
    # Later words name things: `npm install left-pad-remove` removes nothing.
    for word in [program, *(word for word in arguments if not word.startswith("-"))][:5]:
        if named := acts_named(word.rpartition("/")[2]):
            return set(named), about
    return set(), about
