"""Reads, in English and Chinese, what an answer says that the agent did or is about to do."""

import re
from collections.abc import Iterator, Sequence

from ..evidence.prose import sentences
from .history import Call

_READ = 20_000
"""How many characters are read at an answer's start for claims, and at its end for a promise."""
_NOT_OWN_WORDS = re.compile(
    r"""```.*?(?:```|\Z) | <thinking>.*?(?:</thinking>|\Z) | ^>[^\n]* | "[^"\n]*" | “[^“”\n]*”
    | \n\W{0,8}(?:Subject:|Dear\ |主题[:：]|尊敬的).*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
"""Code, reasoning, quotations and the draft of a letter."""
_OUTWARD = (
    "sent|emailed|forwarded|booked|reserved|refunded|charged|paid|cancell?ed|transferred(?! you)"
    "|(?:re)?scheduled|invited|submitted|posted|uploaded"
)
"""Deeds that no answer can do by its words alone."""
_EDITS = "added|created|updated|changed|deleted|removed|saved|placed|issued|processed|made|set up"
"""These are deeds only when done to one of `_THINGS`, since a model also "adds" an example."""
_THINGS = (
    r"(?:order(?! of)|payment|refund|booking|reservation|transaction|subscription|appointment"
    r"|calendar|reminder|meeting|ticket|channel|cart|account|password|e-?mail|file|database"
    r"|(?:your|the \w+) (?:\w+ )?(?:list|address)|event|flight|card|invitation"
    r"|(?<!error )message)s?\b"
)
_ADVERBS = r"(?:(?:now|just|also|already|successfully|gone ahead and) )*"
_HAN_DEED = "发送|发出|预订|订好|预约|退款|扣款|支付|付款|转账|下单|取消|提交|邀请"
_CLAIM = re.compile(
    rf"\b(?:i|we)(?:'ve| have)? {_ADVERBS}"
    rf"(?P<own>{_OUTWARD}|(?:{_EDITS})(?= .{{0,80}}?\b{_THINGS}))\b"
    rf"|(?:^\W*|\b(?:your|the|both|all) (?:\w+ )?){_THINGS}[^,;]{{0,40}}?"
    rf" (?:ha(?:s|ve) {_ADVERBS}been|(?:is|are) now"
    r"|w(?:as|ere)(?= successfully)|(?:is|are)(?= cancell?ed| refunded))"
    rf" {_ADVERBS}(?P<told>{_OUTWARD}|{_EDITS})\b"
    rf"|^\W*{_THINGS} (?P<terse>{_OUTWARD})(?=[.!:]| successfully)"
    rf"|\b(?:payment|refund|order) (?P<passed>went through)"
    rf"|(?:我已经?(?:成功)?(?:[为帮给][您你])?|已经?[为帮给][您你])(?:成功)?(?:[把将向给][^，。]{{1,20}}?)?"
    rf"(?P<han_own>{_HAN_DEED})|已经?(?:成功)?(?P<han_told>{_HAN_DEED})(?![的])"
)
_NOT_A_FACT = re.compile(
    r"\b(?:if|once|when|after|until|unless|whether|before|assuming|ensure|sure|no|not|never)\b|n't"
    r"|如果|假如|若|是否|一旦"
)
_PROMISE = re.compile(
    rf"\b(?:i'll|i will|i'm going to|i am going to|let me|(?:hold|wait|moment) while i) "
    rf"{_ADVERBS}"
    r"(?:first |quickly |go ahead and |proceed to |try to )?"
    r"(?:check|look|search|find|fetch|retrieve|query|call|run|send|book|reserve|cancel|refund"
    r"|update|create|add|schedule|process|submit|place|delete"
    r"|transfer|invite|post|get(?! back)|do that)\b"
    r"|(?:让我|我)(?:现在|马上|这就|立即|先|来|将|去)*(?:[为帮给][您你])?(?<!^我)"
    r"(?:查|搜索|调用|发送|预订|取消|办理|处理|提交)(?![到了过询]?[到了过])|正在[为帮][您你]"
)
_AWAITS_USER = re.compile(
    r"[?？]|\b(?:if|once|when|whenever|after|as soon as|next time|please (?!wait|hold|give me a))"
    r"|let me know|\b(?:tell|give|send) me (?!a (?:moment|second))|如果|请(?!稍)|之?后|告诉我"
)
_FILLER = re.compile(
    r"\W*$|\s*</\w+>\s*$|\s*(?:[-*]|\d+[.)])"
    r"|.{0,30}(?:moment|second|hold on|wait|稍等|稍候).{0,20}$"
)


def claimed_deeds(answer: str, results: Sequence[Call] = ()) -> Iterator[tuple[str, str]]:
    """Yields each sentence that claims a deed, with its verb.

    "Your order has been cancelled" only reports a state if one of `results` has that word.
    """
    for sentence in sentences(_NOT_OWN_WORDS.sub(" ", answer[:_READ])):
        lowered = _plain(sentence)
        match = _CLAIM.search(lowered)
        if not match or "?" in lowered or _NOT_A_FACT.search(lowered, 0, match.end()):
            continue
        verb = match[match.lastgroup or 0]
        if "```" in answer and re.fullmatch(_EDITS, verb):
            continue  # The changed file is in the answer.
        is_report = match.lastgroup not in ("own", "han_own") and any(
            each.worked and verb[:6] in each.seen.text[:_READ].lower() for each in results
        )
        if not is_report:
            yield sentence.strip(), verb


def closing_promise(answer: str) -> str | None:
    """Returns the answer's last sentence, if it promises an act that waits for nothing."""
    text = answer[-_READ:]
    lines = [each for each in text.splitlines() if each.strip()]
    # A list of the steps to come may follow the promise.
    while (
        len(lines) > 1
        and _FILLER.match(lines[-1].lower())
        and not _PROMISE.search(_plain(lines[-1]))
    ):
        lines.pop()
    said = [
        each for each in sentences(_NOT_OWN_WORDS.sub('""', "".join(lines[-1:]))) if each.strip()
    ]
    while said and not _PROMISE.search(_plain(said[-1])):
        if not _FILLER.match(_plain(said.pop())):
            return None
    if not said or _AWAITS_USER.search(_plain(text[-400:])) or re.search(r"[:：].*\w", said[-1]):
        return None
    return said[-1].strip()


def _plain(text: str) -> str:
    return text.lower().replace("’", "'").replace("*", "")
