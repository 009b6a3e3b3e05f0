"""Reads a reviewer's verdict on a draft."""

import json
import re
from dataclasses import dataclass
from itertools import islice

from webui.base.errors import UnreadableReplyError
from webui.base.plain import plain_text

from .reply_text import MAX_CANDIDATES, QUOTED, json_at, spoken, unfenced, unquoted


@dataclass(frozen=True, slots=True)
class Review:
    need_improve: bool
    reason: str


_TRUTH = dict.fromkeys(("true", "yes", "1", "是", "需要"), True) | dict.fromkeys(
    ("false", "no", "0", "否", "不需要"), False
)
_KEY = re.compile(r"needs?[_ ]?improve(?:ment)?(?=[\"'”*]{0,2} ?[:：=])", re.IGNORECASE)
_ASSIGNED = r"""["'”*]{0,2} ?[:：=][*\s]*+"""
_VALUE = re.compile(rf"""{_ASSIGNED}["'“]?(\w++)(?! or | ?[/|])""")
_REASON = re.compile(rf"reason{_ASSIGNED}({QUOTED}|[^\n]++)", re.IGNORECASE | re.DOTALL)
_APPROVAL = re.compile(
    r"no need (?:for (?:any |further )?improvements?|to improve)"
    r"|no (?:further )?(?:improvements?|changes?) (?:is |are )?(?:needed|required|necessary)"
    r"|(?:needs no|does(?: not|n['’]t) need(?: any)?) (?:further )?(?:improvement|change)s?"
    r"|nothing (?:needs|to) (?:fix|improv|chang)(?:e|ing)?"
    r"|(?:无需|无须|不需要?|不用|没有(?:什么)?需要)(?:再|进一步|任何|做)?(?:改进|修改)",
    re.IGNORECASE,
)
_DENIED_FAULT = re.compile(
    r"\b(?:no|without) (?:\w++ )?(?:bugs?|errors?|mistakes?)\b|不需要"
    r"|(?:没有?|无|未发现)(?:发现)?(?:任何|明显的?|逻辑|语法)? ?(?:错误|问题|bug)|建议保持",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"\b(?:not|cannot|never|hardly)\b|n['’]t\b|并非|不是|不能|不算|并不|难说|不上"
)
_OBJECTION = re.compile(
    r"\b(?:but|however|except|apart from|otherwise|should|must|needs?|fix)\b"
    r"|\b(?:is wrong|incorrect|is missing|fails|crashes|(?:has|is) a bug)\b"
    r"|但|不过|然而|除了|其[他余]|应[当该]|必须|需要|建议"
    r"|(?:有|存在)(?:错误?|问题| ?bug)|崩溃|遗漏|缺少",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?;,。！？；，\n]")
_FORM = 'Write {"need_improve": true or false, "reason": "..."}.'


def parse_review(reply: str) -> Review:
    """The JSON verdict or, failing that, prose that plainly approves or objects."""
    text = unfenced(spoken(reply))
    review = _from_json(text) or _from_loose_keys(text)
    if review is None and not text.startswith("{") and not _KEY.search(text):
        review = _from_prose(text)
    if review is None:
        raise UnreadableReplyError(f"It gives no verdict. {_FORM}")
    return review


def _from_json(text: str) -> Review | None:
    for opening in islice(re.finditer(r'\{\s*+"', text), MAX_CANDIDATES):
        verdict = json_at(text, opening.start()) or {}
        need_improve = _TRUTH.get(str(verdict.get("need_improve")).strip().lower())
        if need_improve is not None:
            reason = verdict.get("reason") or ""
            if not isinstance(reason, str):
                reason = json.dumps(reason, ensure_ascii=False)
            return Review(need_improve, plain_text(reason).strip())
    return None


def _from_loose_keys(text: str) -> Review | None:
    """Reads what is nearly JSON: Python's spelling, bare keys, a trailing comma."""
    reason = _REASON.search(text)
    # The reason may quote the key.
    rest = text.replace(reason[1], "") if reason and unquoted(reason[1]) != reason[1] else text
    key = _KEY.search(rest)
    value = _VALUE.match(rest, key.end()) if key else None
    if value is None or value[1].lower() not in _TRUTH:
        return None
    return Review(_TRUTH[value[1].lower()], unquoted(reason[1]).strip() if reason else text)


def _from_prose(text: str) -> Review | None:
    objects = _OBJECTION.search(_DENIED_FAULT.sub("", _APPROVAL.sub("", text))) is not None
    approval = _APPROVAL.search(text)
    if approval is None:
        return Review(True, text) if objects else None
    lead_in = _SENTENCE_END.split(text[: approval.start()])[-1]
    return Review(objects or _NEGATION.search(lead_in.lower()) is not None, text)
