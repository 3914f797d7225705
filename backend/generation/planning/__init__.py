"""Makes the jobs for a request: prompt and grammar -> job."""

from .job import Job, count_tokens, plan_completions, plan_conversation

__all__ = ["Job", "count_tokens", "plan_completions", "plan_conversation"]
