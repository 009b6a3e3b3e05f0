"""Checks that the parts of an imported session fit together, before any of it is stored."""

from pydantic_core import to_json

from webui.base.foreign_json import BadJsonError, validate
from webui.base.limits import MAX_IMPORT_BYTES
from webui.experiments.setup import TurnSetup
from webui.log import Event, TurnEnded, TurnStarted
from webui.log.storage import SessionDump
from webui.log.storage.requests import StoredRequest

from .adk_log import check_timestamp


def check_integrity(dumped: SessionDump) -> None:
    _check_log(dumped)
    _check_requests(dumped)
    _check_lineage(dumped)
    versions = {(artifact.filename, artifact.version) for artifact in dumped.artifacts}
    _require(len(versions) == len(dumped.artifacts), "A version is there twice", "artifacts")


def _check_log(dumped: SessionDump) -> None:
    for index, entry in enumerate(dumped.log):
        seq = index + 1
        try:
            _require(entry.seq == seq, f"Entry {seq} is missing or out of place")
            check_timestamp(entry)
            match entry:
                case TurnStarted(number=number):
                    _require(0 <= number < 2**31, "The number is out of range", "number")
                case TurnEnded(answer_seq=int(answer)):
                    answered = 0 < answer < seq and isinstance(dumped.log[answer - 1], Event)
                    _require(answered, "It names no earlier event", "answerSeq")
                case Event(turnscope=details):
                    _require(not entry.partial, "A partial event is never stored", "partial")
                    if summary := details.summary:
                        earlier = 0 <= summary.first_seq <= summary.last_seq < seq
                        _require(earlier, "It names no earlier events", "turnscope", "summary")
        except BadJsonError as error:
            raise error.inside("log", index) from error


def _check_requests(dumped: SessionDump) -> None:
    piece_sizes = [0, *(len(to_json(piece)) for piece in dumped.pieces)]
    chain_sizes = [0]
    for index, (previous, piece) in enumerate(dumped.links):
        found = 0 <= previous <= index and 0 < piece < len(piece_sizes)
        _require(found, "It names a link or a piece that is not there", "links", index)
        chain_sizes.append(chain_sizes[previous] + piece_sizes[piece])
        # A small file could repeat one piece until rebuilding a request took all the memory.
        _require(chain_sizes[-1] <= MAX_IMPORT_BYTES, "The request is too large", "links", index)

    def check(request: StoredRequest, after_seq: int, *place: str | int) -> None:
        found = (
            after_seq < request.seq <= len(dumped.log)
            and 0 < request.frame < len(piece_sizes)
            and isinstance(dumped.pieces[request.frame - 1], dict)
            and 0 <= request.tools < len(piece_sizes)
            and 0 <= request.instructions < len(chain_sizes)
            and 0 <= request.history < len(chain_sizes)
        )
        _require(found, "It names an entry, a link or a piece that is not there", *place)

    for index, request in enumerate(dumped.requests):
        check(request, dumped.requests[index - 1].seq if index else 0, "requests", index)
    for index, stored in enumerate(dumped.exchanges):
        check(stored, 0, "exchanges", index)
    ids = {each.exchange.id for each in dumped.exchanges}
    _require(len(ids) == len(dumped.exchanges), "An id is there twice", "exchanges")


def _check_lineage(dumped: SessionDump) -> None:
    if fork := dumped.fork:
        _require(0 <= fork.fork_seq <= len(dumped.log), "It names no entry", "fork", "forkSeq")
        try:
            validate(TurnSetup, fork.settings)
        except BadJsonError as error:
            raise error.inside("fork", "settings") from error


def _require(holds: bool, problem: str, *place: str | int) -> None:
    if not holds:
        raise BadJsonError(problem, place)
