"""The Dialectic topology: a second model writes the hint, within a deadline and a budget."""

import asyncio
import os
from typing import Any, NamedTuple

import aiohttp
import msgspec
import structlog
from msgspec import Struct, structs
from yarl import URL

from metaygn_daemon.coach import dialectic
from metaygn_daemon.loop.runner import Step
from metaygn_daemon.model.settings import TeacherSettings
from metaygn_daemon.model.verdicts import Topology
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.proxy.upstreams import network_proxy
from metaygn_daemon.session import episode_records
from metaygn_daemon.store.learning import Learning

log = structlog.get_logger()

MOST_ANSWER_BYTES = 1 << 20
CHARACTERS_PER_TOKEN = 2  # fewer than in any real text, so that the estimate errs high


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Text(Struct):
    text: str = ""  # in an Anthropic content block
    content: str | None = None  # in an OpenAI message


class _Choice(Struct):
    message: _Text
    finish_reason: str | None = None


class _Completion(Struct):
    content: list[_Text] = []
    stop_reason: str | None = None
    choices: list[_Choice] = []
    usage: _Usage | None = None

    @property
    def is_cut_short(self) -> bool:
        reason = self.choices[0].finish_reason if self.choices else self.stop_reason
        return reason in ("length", "max_tokens")

    @property
    def text(self) -> str:
        if self.is_cut_short:
            return ""
        if self.choices:
            return self.choices[0].message.content or ""
        return "".join(block.text for block in self.content)


class _Request(NamedTuple):
    path: str
    headers: dict[str, str]
    body: dict[str, Any]


class Teacher:
    def __init__(self, settings: TeacherSettings, learning: Learning) -> None:
        self._settings, self._learning = settings, learning

    async def improve(self, step: Step, session_id: str) -> None:
        """Put the teacher's hint in place of the template's, in the verdict and in the episode."""
        if (consultation := step.consultation) is None:
            return
        round_ = consultation.episode.rounds[-1]
        evidence = dialectic.evidence(consultation.goal, consultation.facts, consultation.episode)
        hint = await self._hint(redact(evidence), session_id)
        if hint is None or round_.critique is None:
            return
        verdict, text = step.verdict, round_.critique.text.replace(consultation.template_hint, hint)
        critique = structs.replace(round_.critique, text=text, teacher=self._settings.model)
        episode_records.set_critique(round_, critique)
        verdict.interventions = (
            structs.replace(verdict.interventions[0], text=text),
            *verdict.interventions[1:],
        )
        verdict.topology = Topology.DIALECTIC

    async def _hint(self, evidence: str, session_id: str) -> str | None:
        # The most that the call could cost is booked first, so that calls in parallel cannot overspend.
        most_read = len(dialectic.INSTRUCTIONS + evidence) // CHARACTERS_PER_TOKEN
        most = self._cost(most_read, self._settings.max_output_tokens)
        if not self._learning.book_teacher_call(session_id, most, self._settings.max_cost_usd):
            return None
        cost, hint, problem = most, None, "its answer was empty, too long or gave the fix away"
        try:
            async with asyncio.timeout(self._settings.wait_seconds):
                completion = await self._ask(evidence)
            hint = dialectic.as_hint(redact(completion.text))
            if completion.is_cut_short:
                problem = "its answer was cut short: raise teacher.max_output_tokens"
            if (usage := completion.usage) and (read := usage.input_tokens or usage.prompt_tokens):
                cost = self._cost(read, usage.output_tokens or usage.completion_tokens or 0)
        except aiohttp.ClientResponseError as error:
            cost, problem = 0, f"it answered with status {error.status}"
        except aiohttp.ClientConnectorError:
            cost, problem = 0, "it could not be reached"
        except TimeoutError:
            problem = "it did not answer in time"
        except (aiohttp.ClientError, ValueError):
            problem = "its answer was malformed"
        if hint is None:
            log.warning("the template was used instead of the teacher", reason=problem)
        self._learning.settle_teacher_call(session_id, cost - most, None if hint else problem)
        return hint

    async def _ask(self, evidence: str) -> _Completion:
        path, headers, body = self._request(evidence)
        url = self._settings.base_url.rstrip("/") + path
        async with (
            aiohttp.ClientSession(raise_for_status=True) as http,
            http.post(
                url, json=body, headers=headers, allow_redirects=False, proxy=network_proxy(URL(url))
            ) as response,
        ):
            answer = b""
            while len(answer) <= MOST_ANSWER_BYTES and (chunk := await response.content.readany()):
                answer += chunk
        return msgspec.json.decode(answer, type=_Completion)

    def _request(self, evidence: str) -> _Request:
        key, question = (
            os.environ.get(self._settings.api_key_variable, "").strip(),
            {"role": "user", "content": evidence},
        )
        body: dict[str, Any] = {"model": self._settings.model}
        if self._settings.api == "anthropic":
            body |= {
                "max_tokens": self._settings.max_output_tokens,
                "system": dialectic.INSTRUCTIONS,
                "messages": [question],
            }
            return _Request("/v1/messages", {"x-api-key": key, "anthropic-version": "2023-06-01"}, body)
        # OpenAI's own newer models refuse `max_tokens`, which is the only name that some local servers know.
        official = "api.openai.com" in self._settings.base_url
        body["max_completion_tokens" if official else "max_tokens"] = self._settings.max_output_tokens
        body["messages"] = [{"role": "system", "content": dialectic.INSTRUCTIONS}, question]
        return _Request("/chat/completions", {"Authorization": f"Bearer {key}"} if key else {}, body)

    def _cost(self, read: int, written: int) -> float:
        prices = self._settings
        return (
            max(0, read) * prices.input_usd_per_million + max(0, written) * prices.output_usd_per_million
        ) / 1e6
