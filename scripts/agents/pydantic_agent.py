"""An agent on pydantic-ai: `pydantic_agent.py TASK [LIMIT]`. It runs in the agents' own environment."""

import sys
from collections.abc import AsyncIterable
from pathlib import Path

from pydantic_ai import Agent, AgentStreamEvent, ModelSettings, RunContext
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


def read(path: str, limit: int = 2000) -> str:
    """Read a file."""
    return Path(path).read_text()[:limit]


async def drain(_context: RunContext[None], events: AsyncIterable[AgentStreamEvent]) -> None:
    """A run that has a handler asks for streams, which most of the faults need."""
    async for _ in events:
        pass


def main(task: str, limit: str | None = None) -> None:
    model = OpenAIChatModel("m", provider=OpenAIProvider())
    settings = ModelSettings(max_tokens=int(limit)) if limit else None
    agent = Agent(model, instructions="Be brief.", model_settings=settings, tools=[read])
    print(agent.run_sync(task, event_stream_handler=drain).output)


if __name__ == "__main__":
    main(*sys.argv[1:])
