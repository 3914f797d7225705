"""Decides what to send the server for one request of the client's, and what to send next if that fails.

Theory of operation. The first try has only the edits that the user has declared. A failure before any output is
diagnosed. If the server seems to be at fault, the same request goes again. If the request does, the next try has the
smallest remedy. The same refusal again shows that a remedy did not help, so the next one takes its place; another
refusal shows that it did, so it stays. Both are bounded. If no edit works, the client gets the first refusal.

There is no I/O and no clock here: the caller sends and waits.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

from ..dialects import Spec
from ..findings import Mode, Policy
from ..protocol import Failure, Json, as_text
from .causes import diagnose_failure
from .diagnosis import Diagnosis
from .edits import DeclaredEdits, Edit, declaration
from .outgoing import ONE_CALL
from .reasoning import Recall
from .remedies import NO_USAGE, PLAIN_TOOLS, RESTORE, Refused, remedies
from .tries import Change, Try

MOST_ADAPTATIONS = 6

_RETRIED = Change("request-retried", "sent the request again")
_OTHER_TROUBLE = ("access-refused", "context-exceeded", "prompt-truncated")


class Next(Enum):
    DELIVER = auto()
    ADAPT = auto()
    RETRY = auto()  # The same request, after a pause.


@dataclass(frozen=True)
class _Version:
    """A form of the request, with the edits that made a difference to it and their account."""

    body: Json
    betas: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    changes: tuple[Change, ...] = ()


class Adapter:
    """`asked` is the client's request, and `start` the same after the request repair with the rule `repair`."""

    def __init__(
        self,
        spec: Spec,
        asked: Json,
        start: Json,
        *,
        mode: Mode,
        policy: Policy,
        recall: Recall,
        declared: Sequence[DeclaredEdits] = (),
        retries: int = 0,
        betas: tuple[str, ...] = (),
        path: str = "",
        is_translated: bool = False,
        repair: str | None = None,
    ) -> None:
        self._spec, self._asked, self._recall = spec, asked, recall
        self._allows = partial(policy.allows_repair, rescue=mode is Mode.RESCUE)
        self._retries, self._asked_betas, self._path = retries, betas, path
        self._is_translated, self._repair = is_translated, repair
        edits = [edit for entry in declared if entry.apply_to(asked, spec.name) for edit in entry.edits]
        self.keeps_reasoning = self._allows(RESTORE.rule) or any(edit.subject == RESTORE.subject for edit in edits)
        self._versions = [self._edited(_Version(start, betas), edits)]
        self._own_options = (
            start.get("stream_options") if start.get("stream_options") != asked.get("stream_options") else None
        )
        """What the proxy has put in place of the client's, to ask for usage."""
        self._tries: list[Try] = []
        self._retried = 0
        self._refused: tuple[object, _Version, Iterator[list[Edit]]] | None = None
        """The words of the latest refusal, the version that first got them, and the remedies not yet tried."""

    @property
    def request(self) -> Json:
        """What to send now. It is `start` itself while nothing has been changed."""
        return self._versions[-1].body

    @property
    def betas(self) -> tuple[str, ...] | None:
        """The values to send now in the beta header. None while they are the client's."""
        betas = self._versions[-1].betas
        return None if betas == self._asked_betas else betas

    @property
    def has_plain_tools(self) -> bool:
        """Whether the request to send now has functions in place of tools that the client declared otherwise."""
        return any(edit.subject == PLAIN_TOOLS.subject for edit in self._versions[-1].edits)

    @property
    def chosen(self) -> int:
        """The try whose response the client gets, counted from 0.

        After a refusal that no edit cured, that is the first refusal. But a client must see a rate limit, an outage
        or a full context that an edit has uncovered, since it knows what to do about those.
        """
        last = len(self._tries) - 1
        refusals = (at for at, one in enumerate(self._tries) if _is_about_the_request(one.diagnosis))
        return next(refusals, last) if _is_about_the_request(self._tries[last].diagnosis) else last

    def failed(self, status: int | None, failure: Failure, *, may_retry: bool = True) -> Next:
        """There has been no output. `status` is None if there was no response, and `failure` may be the proxy's own."""
        version, diagnosis = self._versions[-1], None
        if not failure.is_own:
            diagnosis = diagnose_failure(
                status if status != 200 else failure.status, failure, version.body, self._spec, self._path
            )
            diagnosis = replace(diagnosis, status=status)
        self._tries.append(Try(version.changes, status, diagnosis.said if diagnosis else failure.message, diagnosis))
        has_effects = self._spec.has_effects(version.body)
        if diagnosis is None or diagnosis.rule == "server-failed":
            return self._retry(status) if may_retry and not has_effects else Next.DELIVER
        words = (status, failure.message, failure.param)
        if self._refused is None or self._refused[0] != words:
            # Only a cause in the request shows that the server refused it before it had done anything.
            options = () if has_effects and not diagnosis.faults_the_request else self._remedies(version, diagnosis)
            self._refused = (words, version, iter(options))
        return self._adapt(*self._refused[1:])

    @property
    def cure(self) -> list[Json]:
        """The entries of `edits` in wirelint.yaml that would make the edits of the latest try from the start."""
        edits = self._versions[-1].edits[len(self._versions[0].edits) :]
        return declaration(edits, as_text(self._asked.get("model")), self._spec.name)

    def sent(self, number: int) -> Json:
        return self._versions[number].body

    def tries(self, status: int | None) -> list[Try]:
        """Empty if the client's request went once, as it was. `status` is the last try's, unless that has failed."""
        if len(self._versions) == 1 and self.request is self._asked and self.betas is None:
            return []
        is_open = len(self._tries) < len(self._versions)
        tries = [*self._tries, *[Try(self._versions[-1].changes, status)] * is_open]
        chosen = len(tries) - 1 if is_open else self.chosen
        tries[chosen] = replace(tries[chosen], is_delivered=True)
        return [self._with_parameters(one, self.sent(at)) for at, one in enumerate(tries)]

    def _with_parameters(self, one: Try, sent: Json) -> Try:
        asked, rule = self._asked, self._repair
        names = (name for name in asked | sent if name != self._spec.input_key and sent.get(name) != asked.get(name))
        is_taken_back = rule == "usage-requested" and sent.get("stream_options") != self._own_options
        repairs = [Change(rule, Try.REPAIRS[rule])] if rule and not is_taken_back else []
        return replace(one, changes=(*repairs, *one.changes), parameters={name: sent.get(name) for name in names})

    @property
    def _asks_for_usage(self) -> bool:
        """Whether the server is asked for usage by the proxy, and not by the client or a declared edit."""
        return self._own_options is not None and self.request.get("stream_options") is self._own_options

    def _remedies(self, version: _Version, diagnosis: Diagnosis) -> Iterator[list[Edit]]:
        undo = [NO_USAGE] if self._asks_for_usage and diagnosis.rule == "request-refused" else []
        yield from [undo] if undo else []
        yield from ([*undo, *edits] for edits in remedies(Refused(self._spec, version.body, version.edits, diagnosis)))
        if self._is_translated and diagnosis.lacks_the_field and (ONE_CALL,) in diagnosis.paths:
            yield [Edit("parameter-dropped", "drop", (ONE_CALL,), is_lasting=False)]

    def _retry(self, status: int | None) -> Next:
        if self._retried >= self._retries or not self._allows(_RETRIED.rule):
            return Next.DELIVER
        self._retried += 1
        version = self._versions[-1]
        if status == 500 and self._retried == self._retries and self._asks_for_usage:
            # It may be just that which the server fails on. But an outage ends too, so this is never logged as a cure.
            version = replace(self._edited(version, [NO_USAGE]), edits=version.edits)
        self._versions.append(replace(version, changes=tuple(dict.fromkeys([*version.changes, _RETRIED]))))
        return Next.RETRY

    def _adapt(self, refused: _Version, options: Iterator[list[Edit]]) -> Next:
        refused = replace(refused, changes=tuple(change for change in refused.changes if change != _RETRIED))
        for option in options if len(self._versions) - self._retried <= MOST_ADAPTATIONS else ():
            version = self._edited(refused, option)
            if all((version.body, version.betas) != (earlier.body, earlier.betas) for earlier in self._versions):
                self._versions.append(version)
                return Next.ADAPT
        return Next.DELIVER

    def _edited(self, version: _Version, edits: Iterable[Edit]) -> _Version:
        for edit in edits:
            # To take back the proxy's own request for usage is no edit of the client's request.
            is_undoing = edit == NO_USAGE and "stream_options" not in self._asked
            if not (is_undoing or self._allows(edit.rule)):
                continue
            body, betas = edit.apply(version.body, self._spec, self._recall), edit.apply_to_betas(version.betas)
            if (body, betas) != (version.body, version.betas):
                change = Change(edit.rule, str(edit))
                changes = version.changes if is_undoing or change in version.changes else (*version.changes, change)
                version = _Version(self._asked if body == self._asked else body, betas, (*version.edits, edit), changes)
        return version


def _is_about_the_request(diagnosis: Diagnosis | None) -> bool:
    """A limit that does not fit counts, so that the client hears of its own numbers if a lower one fails too."""
    return diagnosis is not None and (
        diagnosis.rule not in (*_OTHER_TROUBLE, "server-failed") or diagnosis.case == "limit"
    )
