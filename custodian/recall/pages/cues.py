"""Words by which a writer marks what a section or a line is for. They only rank, and only in English."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{words})\b")


_TROUBLE = r"block(?:ed|ers?)|stuck|waiting (?:on|for)|(?:open|known) (?:issues|risks|problems|bugs)"
_TO_DO = r"next|to.?dos?|action items|open (?:items|loops|threads|questions|tasks)|pending|follow.?ups?"
_RELATION = (
    r"colleague|co-?worker|co-?founder|manager|boss|client|friend|partner|wife|husband|sister|brother|mother|father"
    r"|son|daughter"
)
_CONSENT = r"(?:approval|permission|consent|authori[sz]ation|confirmation|sign-?off)"

# These are looked for in a heading.
HOLDS_UP = re.compile(rf"(?i)(?<!non-)(?<!no )\b(?:{_TROUBLE})\b")
INSTRUCTS = _any_of(
    r"rules?|directives?|instructions?|polic(?:y|ies)|conventions?|prefer\w*|intent|feedback|boundaries|principles"
)
NAMES_THE_WORK = _any_of(r"current(?:ly)?|active|projects?|goals?|priorit(?:y|ies)|focus|in progress|working on")
DESCRIBES_THE_PRESENT = _any_of(r"status|state|decisions?|infrastructure|set-?up|stack|environment|identity|who|next")
IS_STRESSED = _any_of(
    r"critical|important|non-negotiable|(?:not|never|don['’]t) forget|remember|strateg(?:y|ic)|mission"
)
# Such a section is written anew each time, and then takes the place of the last.
IS_A_SNAPSHOT = _any_of(rf"status|state|progress|{_TROUBLE}|{_TO_DO}")
LISTS_WHAT_IS_LEFT = _any_of(_TO_DO)
LISTS_TASKS = _any_of(f"tasks|backlog|remaining|outstanding|{_TO_DO}")
LISTS_LESSONS = _any_of(r"lessons?|learn(?:ed|t|ings?)|gotchas?|pitfalls?|mistakes?|takeaways?")
LISTS_PEOPLE = _any_of(r"people|team|family|contacts?|colleagues?|friends?|clients?")
IS_THE_OWNERS = _any_of(r"user|owner|me|human|identity|background|context|profile|preferences|work|personal")
IS_ROUTINE = _any_of(
    r"heartbeats?|health ?checks?|stats|metrics|files?|commits?|references?|links|sources|quotes?|backlog|archived?"
    r"|concepts?|glossary|examples?|template|details|evidence|historical|superseded|deprecated|completed"
)
# These are looked for in a heading or a line.
OBLIGES = re.compile(
    r"(?i)\b(?:must|never|always(?!-)|should|prefers?|wants?|requires?d?|approval|ask (?:first|before))\b"
    r"|(?:^|[.:;,] )(?:do not|don['’]t|stop)\b"
)
ASKS_FIRST = re.compile(
    rf"(?i)\b(?:ask (?:\w+ )?(?:first|before)|without (?:[\w'’]+ ){{0,3}}(?:asking|{_CONSENT})"
    rf"|(?:requires?|needs?) (?:[\w'’]+ ){{0,2}}{_CONSENT} (?:before|for)|{_CONSENT} (?:is )?required)\b"
)
NAMES_A_RELATION = _any_of(_RELATION)
IS_MY_RELATION = _any_of(rf"is my (?:\w+ )?(?:{_RELATION})")
IS_DONE = re.compile(r"(?i)✅|^Done: |(?<!not )(?<!until )\b(?:is|are|was|now|all) (?:resolved|fixed)\b")
IS_CLEARED = re.compile(rf"{IS_DONE.pattern}|(?<!not )(?<!until )\bunblocked\b")
IS_AN_OUTCOME = _any_of(
    r"released|shipped|launched|published|deployed|merged|migrated|switched|upgraded|decided|promoted|abandoned|live"
    r"|milestone|resolved|completed?"
)
# These are looked for in a line.
SPEAKS_OF_TROUBLE = re.compile(
    r"(?i)[❌⚠🔴]|n['’]t\b|\b(?:block|fail|brok|break|crash|error|stuck|wait|await|pend|need|miss|expir|invalid|down|hold"
    r"|no\b|not\b|cannot|un\w+(?:ed|ble)\b|incompatible|reject|refus|denied|time[ds]? ?out|offline|[45]0\d\b)"
)
REPORTS_A_STATUS = re.compile(
    r"(?i)[✅❌⚠⏳🔄🟢🟡🔴]|\b(?:still|yet|so far|today|tonight|right now|(?:on|off)line|operational|in progress)\b"
)
IS_GIVEN_UP = re.compile(r"(?i)(?<!not )\b(?:abandoned|decommissioned|discontinued|shelved|mothballed)\b")
LEANS_ON_ANOTHER = re.compile(r"(?:But|And|So|Then|Also|Instead|However|This|That|These|Those|Each|Both)\b")
