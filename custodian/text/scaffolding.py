"""The text that agent hosts put around what was typed: taken out of turns, and made harmless in recalled notes."""

import re

# Tags that hosts wrap their own text in. A model gives what stands inside them the host's authority.
_HOST_TAGS = (
    r"system[-_]reminder|memory-context|hook_context|session_context|environment_context|user_instructions"
    r"|turn_aborted|skill|subagent_notification|user_shell_command|state_snapshot|teammate-message"
    r"|(?:local-command|bash|ide|task)[-_][a-z_-]+|command-message|[a-z-]{1,40}-hook"
)
# The patterns are compiled only when a text calls for them, because every hook imports this file.
_OPENING_TAG = rf"<({_HOST_TAGS}|recalled-memory)(?: [^<>\n]{{0,200}})?>"
_OPENCLAW_CONTEXT = r"(?s)<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
_OPENCLAW_METADATA = r"(?sm)^[^\n]{1,60} \(untrusted[^\n)]{0,60}\):\n```json\n.*?\n```"
_COMMAND_TAG = r" ?(?:</?command-(?:name|args)>\s*)+"
_BRACKETED = r"\[(?:System note:|System:|Runtime note:|IMPORTANT: MCP servers|Note: model was)[^\[\]]*\]"
# A weekday or a time zone tells a host's stamp from the first line of a pasted log.
_TIME = (
    r"\[(?:[A-Z][^\]\n]{0,80} )?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,30}\]"
    r"|\[(?:[A-Z][^\]\n]{0,80} )?\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)? [A-Z]{2,5}(?:[+-][\d:]+)?\]"
)
# What follows these is a file that the user only pointed to.
_ATTACHED = r"(?sm)^--- (?:Attached Context|Context Warnings|Content from referenced files) ---$.*"
_SKILL = "[IMPORTANT: The user has invoked the "
_WITH_SKILL = "The user has provided the following instruction alongside the skill invocation:"
_WITH_BUNDLE = r"(?s) skill bundle,.*?\nUser instruction: (.*?)(?:\n\n\[Loaded as part of|\Z)"
# Whole messages that a host writes in the user's or the assistant's name.
_BY_THE_HOST = (
    "[Request interrupted", "Caveat: The messages below", "# AGENTS.md instructions", "No response request",
    "This session is being continued from a previous conversation", "[ASYNC DELEGATION ", "[CONTEXT COMPACTION",
    "[CONTEXT SUMMARY]", "[IMPORTANT: Background process", "[IMPORTANT: You are running as a scheduled",
    "[Subagent Context]", "The user sent a new message while you were working:",
)  # fmt: skip
_TAG_OPENING = (
    rf"(?i)<(?=\s*/?\s*(?:{_HOST_TAGS}|system|command-name|command-args|untrusted_context|[a-z_ ]{{1,30}}instructions"
    r"|function_(?:calls|results)|tool_(?:call|result|response))(?:\s[^<>\n]{0,200})?>)"
    r"|<<<(?=(?:BEGIN|END)_[A-Z_]+>>>)"
)


def strip_scaffolding(text: str) -> str:
    """Return a turn without what the host, or our own hook, put into it. It is empty if the host wrote all of it."""
    said = re.sub(_OPENCLAW_METADATA, "", text) if "(untrusted" in text else text
    if "<" in said:
        said = _without_blocks(re.sub(_OPENCLAW_CONTEXT, "", said))
        said = re.sub(_COMMAND_TAG, " ", said) if "<command-" in said else said
    said = said.strip()
    while (shorter := _without_opening(said)) != said:
        said = shorter
    return re.sub(_ATTACHED, "", said).strip() if "--- " in said else said


def defuse(text: str) -> str:
    """Change the opening bracket of each host's tag, so that a stored text cannot speak as the host."""
    return re.sub(_TAG_OPENING, "‹", text) if "<" in text else text


def _without_blocks(text: str) -> str:
    """Remove the blocks that a host added.

    A tag that is never closed was cut off if it starts or ends a line, and is otherwise only named in a sentence.
    """
    kept, position, never_closed = [], 0, set()
    for tag in re.finditer(_OPENING_TAG, text):
        if tag.start() < position:
            continue
        closing = f"</{tag[1]}>"
        end = -1 if closing in never_closed else text.find(closing, tag.end())
        if end < 0:
            never_closed.add(closing)
            if text[tag.start() - 1 : tag.start()] not in ("", "\n") and not text.startswith("\n", tag.end()):
                continue
        kept.append(text[position : tag.start()])
        position = len(text) if end < 0 else end + len(closing)
    return "".join(kept) + text[position:]


def _without_opening(text: str) -> str:
    if text.startswith(_BY_THE_HOST):
        return ""
    if text.startswith(_SKILL):
        if bundle := re.search(_WITH_BUNDLE, text):
            return bundle[1].strip()
        _, found, instruction = text.rpartition(_WITH_SKILL)
        return instruction.partition("\n\n[Runtime note:")[0].strip() if found else ""
    stamp = re.match(f"{_TIME}|{_BRACKETED}", text) if text.startswith("[") else None
    return text[stamp.end() :].strip() if stamp else text
