"""What a program does with given arguments.

A command counts as a harmless read only if its program is known here, and every option that it is given is known to
leave it one. Anything else that cannot be placed has no act, and so is never rated low.
"""

import re
from collections.abc import Sequence

from custodian.authority.words import HARMLESS, Act, acts_named

# No argument makes these change anything.
_READERS = """ls cat head tail more grep egrep fgrep wc pwd echo printf which type whoami stat du df ps top diff cmp cut
    tr jq cd pushd popd true false : test [ sleep uname id printenv basename dirname realpath readlink export set read
    nl tac rev seq comm column paste od hexdump strings md5sum sha1sum sha256sum free uptime nproc lsof pgrep exit"""
# These only read as long as each of their options matches.
_READ_WITH = {
    program: re.compile(options)
    for programs, options in {
        "sort": r"-[bdfghiMnRrVcCsuz]*(?:[kt].*)?"
        r"|--(?:reverse|unique|stable|check|key|field-separator|[a-z-]+-sort)(?:=.*)?",
        "uniq": r"-[cdDiuz]*(?:[fsw]\d*)?|--(?:count|repeated|unique|ignore-case)",
        "sed": r"-[nErsuze]+|--(?:quiet|silent|regexp-extended|expression)",
        "awk gawk": r"-[Fv].*",
        "yq": r"-[rePCMjyYcn]+|-[opI].*|--(?:raw-output|output-format|prettyPrint)(?:=.*)?",
        "find": r"-(?!delete|exec|ok|fprint|fls)\w+",
        "fd fdfind": r"-[HIusigFalLp0]*(?:[detESc].*)?|--(?!exec)[\w-]+(?:=.*)?",
        "rg ag": r"-[^-].*|--(?!pre\b|pager|hostname-bin)[\w-]*(?:=.*)?",
        "tree": r"-[adfilpshugDFCrtJ]*(?:[LIP].*)?|--[\w-]+",
        "date": r"-[uR]|-[dIr].*|--(?:utc|date|iso-8601|rfc-\w+)(?:=.*)?",
        "less man file": r"-[NSRFXibkL]+|--(?:mime[\w-]*|brief)",
        "curl": r"-[sSLfiIkvgG46#]*(?:[HAmwue].*)?|-X(?:GET|HEAD)?"
        r"|--(?:silent|show-error|location|fail[\w-]*|head|header"
        r"|include|insecure|verbose|max-time|connect-timeout|retry|user|user-agent|write-out|compressed)(?:=.*)?",
        "wget": r"-q|-q?O-|--quiet|--spider",
    }.items()
    for program in programs.split()
}
# These operands make such a program do more: a script that writes or runs something, an output file, or a new time.
_DOES_MORE = {
    "sed": re.compile(r"(?:^|[;{}\d$/!]|\s(?=[wW]␣))␣*[gpiIM]*(?:[wW]␣|e(?:␣|[;} ]|$))"),
    "awk": re.compile(r"system␣*\(|\bprintf?\b[^;}]{0,200}[>|]|\|␣*getline"),
    "uniq": re.compile(r"^uniq(?: -\S+| \d+)* [^-\d]\S* [^-]"),
    "date": re.compile(r"^date(?: -u)? [^+-]"),
    "curl": re.compile(r" -X (?!GET|HEAD)"),
    "wget": re.compile(r"^(?!.* (?:-q?O-|--spider))"),
}
_DOES_MORE["gawk"] = _DOES_MORE["awk"]
_CHECKERS = "pytest mypy ruff eslint tsc jest vitest flake8 tox shellcheck pylint"
# This says what a program does whatever its arguments are, and words that a rule might use for it.
_PROGRAMS: dict[str, tuple[Act, str]] = {
    name: (act, about)
    for act, about, names in (
        (Act.READ, "file", _READERS),
        (Act.CHECK, "test", _CHECKERS),
        (Act.EDIT, "file", "cp mv mkdir touch ln tee vim nano patch tar unzip sponge black isort"),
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
# The subcommand of these programs says what they do.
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
        "": "make just go python python3 node rails rake gradle mvn fly flyctl heroku stripe",
    }.items()
    for name in names.split()
}
KNOWN = frozenset({*_PROGRAMS, *_TOOLS, *_READ_WITH})
# Their first operand is a script, whose name proves nothing about what it does.
_INTERPRETERS = frozenset({"python", "python3", "node"})
# Every operand of these is a further job.
_RUNNERS = frozenset({"make", "just", "rake", "gradle", "mvn"})

# Git's own options stand before its subcommand.
_GIT_OPTIONS = re.compile(r"^git(?: (?:-[Cc]|--(?:git-dir|work-tree|namespace)) \S+| -(?!-help|-version)\S+)+")
_GIT_READS = re.compile(
    r"git (?:(?:status|log|diff|show|blame|grep|rev-parse|rev-list|ls-files|ls-tree|ls-remote|shortlog|describe"
    r"|cat-file|merge-base|check-ignore|show-ref|for-each-ref)(?: (?!--output|-O|--open-files)\S*)*"
    r"|fetch(?: (?:--(?:all|tags|quiet|depth=\d+)|-[qv]|[\w./][\w./-]*))*"
    r"|remote(?: -v| --verbose)?(?: (?:show|get-url)(?: \S+)*)?"
    r"|(?:branch|tag)(?: -[arv]+| --(?:all|remotes|show-current|(?:sort|format)=\S+))*"
    r"(?: (?:-l|--list|--contains|--merged|--no-merged)(?: [^-]\S*| -[arv]+| --(?:sort|format)=\S+)*)?"
    r"|(?:stash|worktree) (?:list|show)(?: \S+)*|reflog(?: show)?(?: -\S+| \d+)*"
    r"|config(?: --global| --local)? (?:--get\S*|--list|-l)(?: \S+)*)"
)
# The subcommand's own word does not give these uses away. The first that matches holds.
_USES = [
    (re.compile(pattern), frozenset(acts))
    for pattern, acts in {
        r"^git push\b.* (?:-\w*f\w*|--force\S*|--mirror|\+\S+)(?: |$)|^git filter-": {Act.PUSH, Act.FORCE},
        r"^git push\b.* (?:--delete|--prune|-d|:\S+)(?: |$)": {Act.PUSH, Act.DELETE},
        r"^git clean (?:-\w*n\w*)(?: |$)": {Act.READ},
        r"^git (?:reset .*--hard|clean|restore|checkout(?: \S+)? (?:-- |\.(?: |$)|-f\b|--force))": {Act.DELETE},
        r"^git (?:(?:branch|tag)(?: .*)? (?:-\w*[dD]\b|--delete)|reflog (?:expire|delete)|update-ref -d)": {Act.DELETE},
        r"^git (?:stash|remote|worktree)(?: -\S+)* (?:drop|clear|remove|rm|prune)\b": {Act.DELETE},
        r"^git commit\b": {Act.COMMIT},
        r"^git (?:add|checkout|switch|stash|pull|fetch|reset|rebase|tag|branch|remote|config|clone|init)\b": {Act.EDIT},
        r"^(?:terraform|tofu|pulumi|kubectl|helm)\b.* (?:apply|up|upgrade|install|scale|set|patch)\b": {Act.PUBLISH},
        r"^vercel(?: --\S+)*$|^(?:docker|podman|gem) push|^twine upload|^gh release create": {Act.PUBLISH},
        r"^(?:npm|pnpm|yarn|bun|uv|poetry|cargo) (?:i|add|ci)\b": {Act.INSTALL},
        r"^(?:alembic|flyway|prisma)\b.* (?:upgrade|downgrade|migrate|push)\b": {Act.MIGRATE},
        r"^docker.{0,200} (?:down .*(?:-v|--volumes)|rmi)\b|^aws .* rb |^find .* -delete\b": {Act.DELETE},
        r"^docker.* down\b": {Act.STOP},
        r"^(?:aws s3|gsutil) (?:cp|sync|mv) .* (?:s3|gs)://": {Act.SHARE},
        r"^gh (?:pr|issue) (?:create|comment|review|close)": {Act.SEND},
        r"^(?:curl|gh api) .*(?:-X ?|--request |--method )(?i:delete)": {Act.DELETE},
        r"^(?:curl|wget) (?:.* )?(?:-X ?(?i:post|put|patch)|-[sSLfikv]*[dFT]|--(?:data|form|json|upload|post))": {
            Act.SEND
        },
        r"^(?:kubectl|docker|terraform|systemctl) (?:get|logs|ps|plan|status)\b": {Act.READ},
        r"^(?:g?awk|sed|yq|perl|ruby)(?: .*)? (?:-[a-zA-Z]{0,3}i|--in-?place)": {Act.EDIT},
        r"^(?:sort|tree|curl|wget|git)(?: .*)? (?:-[a-zA-Z]*[oO](?!-| -(?: |$)| /dev/null)|--output)": {Act.EDIT},
        r"^(?:ruff format(?!.* --(?:check|diff))|(?:jest|vitest)(?: .*)? (?:-u|--update\S*)(?: |$))": {Act.EDIT},
        r"^(?:ruff|eslint|prettier|gofmt)(?: .*)? (?:--fix(?:-only)?|--write|-w)(?: |$)": {Act.EDIT},
    }.items()
]
_ALSO_DELETES = re.compile(r"^mv .* /dev/null$| --(?:delete|remove)\b")
_ONLY_SHOWS = re.compile(r"--(?:dry-run(?:=client|=server)?|help|version)")
# These statements and calls destroy something, inside a query or a one-line program.
_DESTROYS = re.compile(
    r"(?i)\b(?:drop|truncate|delete|flushall|flushdb|rmtree|unlink|rmsync|os\.remove|dropdatabase)\b"
)
_ALTERS = re.compile(r"(?i)\b(?:update \S+ set|insert into|alter table)\b")
_CHARACTERS_OF_A_WORD = 2000
# Later words name things: `npm install left-pad-remove` removes nothing.
_WORDS_THAT_NAME_THE_ACT = 5


def acts_of(program: str, arguments: Sequence[str]) -> tuple[frozenset[Act], str]:
    """Return what a command does, which is empty if unknown, and words that a rule might use for its object."""
    program = "mkfs" if program.startswith("mkfs.") else program
    line = _GIT_OPTIONS.sub("git", _as_line(program, arguments))
    act, about = _PROGRAMS.get(program, (None, _TOOLS.get(program, "")))
    if act and act is not Act.CHECK:
        also = {Act.DELETE} if act is not Act.READ and _ALSO_DELETES.search(line) else set()
        return frozenset({act, *also}), about
    if program not in _READ_WITH and any(map(_ONLY_SHOWS.fullmatch, arguments)):
        return frozenset({Act.READ} if program in KNOWN - _INTERPRETERS else ()), about
    about += " branch" if re.match(r"git (?:push|merge|branch)", line) else ""
    about += " file" if re.match(r"git (?:clean|rm) ", line) else ""
    if _GIT_READS.fullmatch(line) or _only_reads(program, arguments, line):
        return frozenset({Act.READ}), about or ("" if program in ("curl", "wget") else "file")
    if used := next((acts for use, acts in _USES if use.search(line)), None):
        return used, about or ("file" if program in _READ_WITH and program not in ("curl", "wget") else "")
    if act or program in _READ_WITH:
        return frozenset({act} if act else ()), about
    return _by_its_words(program, line.split()[1:] if program == "git" else arguments, about), about


def _as_line(program: str, arguments: Sequence[str]) -> str:
    """Join the words with no blank inside any of them, so that a quoted message cannot pass for options."""
    return " ".join([program, *(re.sub(r"\s", "␣", word[:_CHARACTERS_OF_A_WORD]) for word in arguments)])


def _only_reads(program: str, arguments: Sequence[str], line: str) -> bool:
    if program not in _READ_WITH:
        return False
    options = [word for word in arguments if word.startswith("-") and word not in ("-", "--")]
    # A variable may hold any option.
    unseen = any(re.fullmatch(r"\$(?:\w+|\{\w+\}|[@*])|\$\(.*|`.*", word, re.DOTALL) for word in arguments)
    is_whole = all(len(word) <= _CHARACTERS_OF_A_WORD for word in arguments)
    does_more = program in _DOES_MORE and _DOES_MORE[program].search(line)
    return is_whole and not (unseen or does_more) and all(map(_READ_WITH[program].fullmatch, options))


def _by_its_words(program: str, arguments: Sequence[str], about: str) -> frozenset[Act]:
    """Return what a script's name, a subcommand or a query says.

    Words are believed when they warn, and seldom otherwise.
    """
    if about == "database" or {"-c", "-e"} & set(arguments):
        code = " ".join(arguments)
        if _DESTROYS.search(code):
            return frozenset({Act.DELETE})
        if _ALTERS.search(code):
            return frozenset({Act.MIGRATE})
    operands = [word.rpartition("/")[2] for word in arguments if not word.startswith("-")]
    named = next(filter(None, map(acts_named, [program, *operands][:_WORDS_THAT_NAME_THE_ACT])), frozenset())
    if program in _RUNNERS:
        named = named.union(*(acts_named(word) for word in operands if "=" not in word))
    if named and named <= HARMLESS:
        # `tool list --delete` is no listing.
        switches = (word[2:] for word in arguments if re.fullmatch(r"--[a-z]+", word) and word != "--format")
        named = named.union(*(acts_named(word) & {Act.DELETE, Act.EDIT, Act.PUSH} for word in switches))
    is_trusted = program in _TOOLS and program not in _INTERPRETERS and program != "git"
    return named if is_trusted and named <= HARMLESS else named - HARMLESS
