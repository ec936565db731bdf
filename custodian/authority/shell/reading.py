"""Each command of a shell script as a reading, with the commands that it hands to other programs."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from custodian.authority.shell import programs
from custodian.authority.shell.syntax import Command, commands_in
from custodian.authority.words import HARMLESS, Act, Part, key_of, things_in

# These run the command that follows their own options.
_WRAPPERS = frozenset(
    """sudo doas env time nohup nice timeout xargs exec command watch stdbuf parallel npx uvx
    builtin busybox setsid ionice strace caffeinate""".split()
)
_TWO_WORD_WRAPPERS = re.compile(r"(?:uv|poetry|pipenv|pdm) run|(?:pnpm|npm|bundle) exec|python[\d.]* -m")
_SHELLS = frozenset("sh bash zsh dash ksh eval".split())
PROGRAMS = programs.KNOWN | _WRAPPERS | _SHELLS | {"ssh"}
# Text that is given to these on standard input is a program or a query.
_RUN_THEIR_INPUT = re.compile(r"python[\d.]*|node|perl|ruby|psql|mysql|sqlite3|mongosh|redis-cli")
# After these options a program runs the rest as a command, up to a semicolon or a plus.
_EXECUTING = dict.fromkeys(("fd", "fdfind"), ("-x", "-X", "--exec", "--exec-batch")) | {
    "find": ("-exec", "-execdir", "-ok", "-okdir")
}
_SSH_OPTIONS_WITH_A_VALUE = re.compile(r"-[bcDEeFIiJLlmOopRSWw]")
_DISK = re.compile(r"/dev/(?:sd|nvme|vd|xvd|disk|mmcblk)")
_DEEPEST = 6


def read_script(script: str, depth: int = 0) -> Iterator[Part]:
    if depth > _DEEPEST:
        yield _unseen(script)
        return
    place, before = "", Command()
    for command in commands_in(script):
        if command.words[:1] == ["cd"]:
            place = " ".join(command.words[1:])
        if command.is_piped_into and command.given is None:
            command.given = _output_of(before)
        yield from (_about(part, place) for part in _with_writes(command, depth))
        before = command


def _output_of(command: Command) -> str | None:
    """Return what a command prints, if the script itself shows that."""
    if command.words[:1] in (["echo"], ["printf"]):
        return " ".join(word for word in command.words[1:] if word not in ("-e", "-n"))
    return command.given if command.words == ["cat"] else None


def _with_writes(command: Command, depth: int) -> Iterator[Part]:
    """A redirection makes a harmless command an edit, and is an edit of its own beside any other."""
    parts = list(_run(command.words, command.given, depth))
    if not command.writes:
        yield from parts
        return
    text, targets = " > ".join([" ".join(command.words), *command.writes]).strip(), " ".join(command.writes)
    act, about = (Act.DELETE, "disk") if _DISK.search(targets) else (Act.EDIT, "file")
    harmless = [part for part in parts if part.acts and part.acts <= HARMLESS]
    yield from (part for part in parts if part not in harmless)
    things = {key: word for part in harmless for key, word in part.things.items()} | things_in(f"{about} {targets}")
    verbs = frozenset({"write"}.union(*(part.verbs for part in harmless)))
    yield Part(text, frozenset({act}), verbs, things)


def _run(words: list[str], given: str | None, depth: int) -> Iterator[Part]:
    start = _start_of_program(words)
    as_root = {Act.ELEVATE} if {"sudo", "doas"} & set(words[:start]) else set()
    text = " ".join(words)
    if start == len(words):
        if as_root:
            yield _unseen(text)
        return
    folder, _, program = words[start].lower().rpartition("/")
    arguments = words[start + 1 :]
    if program in _SHELLS or program == "ssh":
        parts = (_remotely if program == "ssh" else _in_a_shell)(arguments, given, depth)
        yield from (replace(part, acts=part.acts | as_root) for part in parts)
        return
    own, handed_on = _split_at_exec(program, arguments)
    for inner in handed_on:
        for part in read_script(shlex.join(inner), depth + 1):
            yield replace(_about(part, " ".join(own)), acts=part.acts | as_root)
    if given is not None and _RUN_THEIR_INPUT.fullmatch(program):
        own, text = [*own, "-c", given], f"{text} {given}"
    acts, about = programs.acts_of(program, own)
    if folder and not folder.endswith("bin"):
        # A script of the project's own may have any name.
        acts -= HARMLESS
    # A commit's message says what was done, and is not what the command acts on.
    named = re.sub(r"(?s) (?:-a?m|--message)[ =].*", "", text) if program == "git" else text
    yield Part(text, acts | as_root, frozenset({key_of(program)}), things_in(f"{about} {named}"))


def _start_of_program(words: list[str]) -> int:
    """Return where the program's name stands, past assignments and past wrappers with their options."""
    start, is_wrapped = 0, False
    while start < len(words):
        word, name = words[start], words[start].rpartition("/")[2]
        if _TWO_WORD_WRAPPERS.fullmatch(" ".join([name, *words[start + 1 : start + 2]])):
            start, is_wrapped = start + 2, True
        elif name in _WRAPPERS or re.match(r"[-\d{]|\w+=" if is_wrapped else r"\w+=", word):
            start, is_wrapped = start + 1, is_wrapped or name in _WRAPPERS
        elif is_wrapped and _is_value_of_an_option(words, start):
            start += 1
        else:
            break
    return min(start, len(words))


def _is_value_of_an_option(words: list[str], place: int) -> bool:
    """Return whether a word is the value of an option, as `postgres` is in `sudo -u postgres psql`."""
    is_known = words[place].rpartition("/")[2] in PROGRAMS
    takes_one = re.fullmatch(
        r"-[ugsdaCI]|--(?:user|with|project|directory|extra|group|python|package)", words[place - 1]
    )
    return bool(takes_one) and place + 1 < len(words) and (not is_known or words[place - 1] == "-u")


def _split_at_exec(program: str, arguments: list[str]) -> tuple[list[str], list[list[str]]]:
    """Return a program's own arguments, and the commands that it runs for each file."""
    own: list[str] = []
    handed_on: list[list[str]] = []
    current = own
    for word in arguments:
        if current is own and word in _EXECUTING.get(program, ()):
            handed_on.append(current := [])
        elif current is not own and word in (";", "+"):
            current = own
        else:
            current.append(word)
    return own, handed_on


def _in_a_shell(arguments: list[str], given: str | None, depth: int) -> Iterator[Part]:
    own = {place for place, word in enumerate(arguments) if re.fullmatch(r"[-+]\w*o", word)}
    operands = [word for place, word in enumerate(arguments) if place - 1 not in own]
    while operands and operands[0].startswith(("-", "+")):
        del operands[0]
    script = " ".join(operands) if operands else given
    # What the shell is to run comes from elsewhere, as in `curl URL | sh`.
    if script is None or script.startswith(("$", "`", "<(")):
        yield _unseen(" ".join(["sh", *arguments]))
    yield from read_script(script or "", depth + 1)


def _remotely(arguments: list[str], given: str | None, depth: int) -> Iterator[Part]:
    host = 0
    while host < len(arguments) and arguments[host].startswith("-"):
        host += 2 if _SSH_OPTIONS_WITH_A_VALUE.fullmatch(arguments[host]) else 1
    where, command = " ".join(["server", *arguments[: host + 1]]), arguments[host + 1 :]
    while command and command[0].startswith("-"):
        del command[0]
    yield Part(" ".join(["ssh", *arguments]), frozenset(), frozenset({"ssh"}), things_in(where))
    script = " ".join(command) or "sh" * (given is not None)
    if given is not None and "\n" not in script:
        script += f" <<< {shlex.quote(given)}"
    yield from (_about(part, where) for part in read_script(script, depth + 1))


def _about(part: Part, words: str) -> Part:
    return replace(part, things=part.things | things_in(words)) if words else part


def _unseen(text: str) -> Part:
    """Code that cannot be read here could do anything, as root could."""
    return Part(text, frozenset({Act.ELEVATE}), frozenset({"sh"}), things_in(text))
