"""Reading memory: search, pages, and context for prompts."""
