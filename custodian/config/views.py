"""Settings for reflection, the Markdown views and the self-score."""

from pydantic import BaseModel, Field

# The smallest budget has room for a title, and for the line which says that the rest did not fit.
_LEAST_BUDGET = 200


class ViewsSettings(BaseModel):
    views: bool = Field(default=True, description="Keep the Markdown files under views/ current.")
    user_budget: int = Field(default=3000, ge=_LEAST_BUDGET, description="The most characters in user.md.")
    memory_budget: int = Field(default=8000, ge=_LEAST_BUDGET, description="The most characters in memory.md.")
    agenda_budget: int = Field(default=4000, ge=_LEAST_BUDGET, description="The most characters in agenda.md.")
    people_budget: int = Field(default=6000, ge=_LEAST_BUDGET, description="The most characters in people.md.")
    insights_budget: int = Field(default=4000, ge=_LEAST_BUDGET, description="The most characters in insights.md.")
    journal_budget: int = Field(default=12000, ge=_LEAST_BUDGET, description="The most characters in a day's journal.")
    wiki_budget: int = Field(default=16000, ge=_LEAST_BUDGET, description="The most characters in a wiki page.")
    review_below: float = Field(
        default=0.3,
        ge=0,
        lt=1,
        description="Below this decayed confidence, inferred records and summaries are archived, and others come up "
        "for review. Zero: never.",
    )
    score_depth: int = Field(
        default=5, ge=1, le=20, description="The self-score counts an answer as found among this many hits."
    )
    score_generated: int = Field(
        default=50, ge=0, description="How many questions the self-score generates from records."
    )
