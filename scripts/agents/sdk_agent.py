"""An agent on the OpenAI Agents SDK: `sdk_agent.py TASK [LIMIT]`. It runs in the agents' own environment."""

import asyncio
import sys
from pathlib import Path

from openai import AsyncOpenAI

from agents import Agent, ModelSettings, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled


@function_tool
def read(path: str, limit: int = 2000) -> str:
    """Read a file."""
    return Path(path).read_text()[:limit]


async def main(task: str, limit: str | None = None) -> None:
    set_tracing_disabled(True)
    model = OpenAIChatCompletionsModel("m", AsyncOpenAI())
    settings = ModelSettings(max_tokens=int(limit) if limit else None)
    agent = Agent("reader", instructions="Be brief.", model=model, model_settings=settings, tools=[read])
    run = Runner.run_streamed(agent, task)
    async for _ in run.stream_events():
        pass
    print(run.final_output)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
