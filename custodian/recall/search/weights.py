"""Every weight of the ranking, as one value. `python -m bench.fit_search` fits them and says how far they carry over.

They are in log-odds, so they add up, and a lead of one means about three times as likely to be the answer.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # These apply to each unit of BM25: in the passage, and anywhere in its section or its stretch of conversation.
    keywords: float = 0.35
    surrounding_keywords: float = 0.17
    # A turn leaves unsaid what the turns around it have said, so it borrows their words at these discounts.
    from_previous: float = 0.8
    from_next: float = 0.6
    from_second_previous: float = 0.6
    from_second_next: float = 0.4
    # These apply to each standard deviation of cosine: a turn's own, its reply's, that of its speaker's last turn, and
    # that of the question which it answers. Any other passage gets the first three for its own.
    own_meaning: float = 0.5
    next_meaning: float = 0.2
    earlier_meaning: float = 0.25
    answered_meaning: float = 0.45
    speaker: float = 2.1
    substance: float = 1.4  # This applies to each e-fold of a turn's length, since "Thanks, see you!" answers nothing.

    period: float = 3.7
    says_when: float = 2.5
    # These apply to each e-fold of age. `recency` is for logs when the question is about the present. The other two are
    # for turns, and for the runs of a job, when it asks for the latest.
    recency: float = 1.1
    latest_turn: float = 0.4
    latest_run: float = 1.5
    # This counts against a line of a log, times the share of the evidence that is newer than it.
    last_word: float = 5.5

    # This applies to each logit. The reranker reads written text better than keywords and cosines do, so they then keep
    # only `match_kept` of their weight. Among turns they keep all, since they know the conversation and it does not.
    reranker: float = 0.5
    match_kept: float = 0.4
    section: float = 0.2  # This is for each logit of the entry's section, which may answer where no line alone does.
    # This share of those two is left for logs that plainly bear on a question about the present.
    beyond_plain: float = 0.3

    # These count against a kind that does not suit the question, and for one that does.
    off_route: float = 1.0
    on_route: float = 1.0
    crowding: float = 1.5  # The n-th best of a crowd loses this times log(n): the tenth near copy adds little.
    answers: float = 5.0  # This favours a judged record that answers, since it is the current version.

    # The first four settle near ties, and never lift a record over a plainly better answer.
    confidence: float = 0.8
    importance: float = 1.0
    freshness: float = 0.3
    helpful: float = 0.4
    doubted: float = 2.5
    outdated: float = 2.5


WEIGHTS = Weights()
