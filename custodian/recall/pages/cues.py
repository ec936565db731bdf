"""Words by which a writer marks what a section or a line is for. They only rank, and only in English."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{words})\b")


# In a heading.
HOLDS_UP = re.compile(r"(?i)(?<!non-)(?<!no )\b(?:block(?:ed|ers?)|stuck|waiting (?:on|for)|(?:open|known) issues)\b")
INSTRUCTS = _any_of(
    r"rules?|directives?|instructions?|polic(?:y|ies)|conventions?|prefer\w*|intent|feedback|boundaries"
)
NAMES_THE_WORK = _any_of(r"current(?:ly)?|active|projects?|goals?|priorit(?:y|ies)|focus|in progress|working on")
DESCRIBES_THE_PRESENT = _any_of(r"status|state|decisions?|infrastructure|set-?up|stack|environment|identity|who|next")
LISTS_TASKS = _any_of(r"next|to.?dos?|tasks|actions?|open|pending|follow.?ups?")
LISTS_PEOPLE = _any_of(r"people|team|family|contacts?|colleagues?|friends?|clients?")
IS_THE_OWNERS = _any_of(r"user|owner|me|human|identity|background|context|profile|preferences|work|personal")
IS_ROUTINE = _any_of(
    r"heartbeats?|health ?checks?|stats|metrics|files?|commits|references?|links|sources|quotes?|backlog|archived?"
    r"|concepts?|glossary|examples?|template"
)
# In a heading or a line.
OBLIGES = re.compile(
    r"(?i)\b(?:must|never|always|should|prefers?|wants?|requires?d?|approval|ask (?:first|before))\b"
    r"|(?:^|[.:;,] )(?:do not|don['’]t)\b"
)
NAMES_A_RELATION = _any_of(
    r"colleague|co-?worker|co-?founder|manager|boss|client|friend|partner|wife|husband|sister|brother|mother|father"
    r"|son|daughter"
)
IS_CLEARED = re.compile(r"(?i)✅|(?<!not )(?<!until )\b(?:unblocked|(?:is|are|was|now|all) (?:resolved|fixed))\b")
IS_AN_OUTCOME = _any_of(
    r"released|shipped|launched|published|deployed|merged|migrated|switched|upgraded|decided|promoted|abandoned|live"
    r"|milestone|resolved|completed?"
)
