"""The stream helper of the real `openai` package, against the live server."""

import asyncio
import warnings
from typing import Any

from ...validator.dialects import Spec
from ...validator.protocol import Json, Usage
from ..scenarios import Skip
from ..trials import Trial, elicit


async def stream_helper(trial: Trial) -> None:
    import openai  # It takes a second, which no other scenario should pay.

    answer = (await elicit(trial)).stream
    if not answer.is_reply or answer.is_cut:
        raise Skip("there is no whole stream for the helper to read")
    server, request = trial.server, trial.session.build_request(answer.prompt, stream=True)
    target = server.client.target
    client = openai.AsyncOpenAI(
        base_url=target.address(server.listing.base),
        api_key=target.key or "none",
        default_headers=dict(target.headers),
        default_query=dict(target.url.query),
        timeout=None,
        max_retries=2,
        http_client=openai.DefaultAsyncHttpxClient(trust_env=bool(server.client.proxy), follow_redirects=False),
    )
    async with client:
        # Try twice: one failure may be the network, or a busy host.
        if await _failure(trial, client, request.body) and (error := await _failure(trial, client, request.body)):
            message = target.redactor.hide_in_text(str(error))
            trial.flag("sdk-failed", answer, version=openai.__version__, error=type(error).__name__, message=message)


async def _failure(trial: Trial, client: Any, body: Json) -> Exception | None:
    import openai

    spent, target = trial.server.client.spent, trial.server.client.target
    spent["requests"] += 1
    try:
        async with asyncio.timeout(target.timeout):
            spent.update(await _complete(client, trial.session.spec, body))
    except TimeoutError:
        raise Skip(f"the helper did not finish within {target.timeout:g} s") from None
    except (openai.RateLimitError, openai.LengthFinishReasonError, openai.ContentFilterFinishReasonError) as error:
        raise Skip(f"the helper got no whole reply: {type(error).__name__}") from None
    except Exception as error:  # On a stream that it cannot follow, the helper fails in any way at all.
        return error
    return None


async def _complete(client: Any, spec: Spec, body: Json) -> dict[str, int]:
    """Run the helper to its end, and return the tokens that were spent."""
    with warnings.catch_warnings(action="ignore"):  # pydantic warns of each field that the validator has reported.
        for name in spec.path.strip("/").split("/"):  # The SDK's resources are named after their routes.
            client = getattr(client, name)
        async with client.stream(model=body["model"], extra_body=body, **{spec.input_key: []}) as stream:
            final = await (getattr(stream, "get_final_completion", None) or stream.get_final_response)()
        usage = spec.read_reply(final.model_dump(include={"usage"})).usage or Usage()
    return {"input_tokens": usage.input or 0, "output_tokens": usage.output or 0}
