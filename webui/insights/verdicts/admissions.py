"""Guesses, in English and Chinese, whether a text plainly says that something failed.

A wrong guess cannot make an answer green: it only chooses between two warnings.
"""

import re

from webui.log import Observation

from ..evidence.prose import sentences

_SUPPOSING = re.compile(
    r"\b(?:if|should|in case|unless|whenever)\b(?! (?:be|have)\b)[^,.!?\n]{0,120}"
    r"|(?:如果|假如|若|如(?![下何实此]))[^，。！？\n]{0,40}",
    re.IGNORECASE,
)
"""What follows "if" has not happened."""

_FAILED = re.compile(
    r"""\b(?:I|we)(?:['’]m|[ ]am|[ ]was|[ ]were)?[ ](?:\w+[ ])?
        (?:can['’]?t|cannot|do[ ]?n[o'’]t[ ](?:have[ ](?:that|this|access)|know))\b(?![ ]wait)
    | (?<!you[ ])\b(?:could[ ]?n[o'’]t(?![ ]be[ ]\w+er\b|[ ]agree)|unable
          |(?:not|\w{2,4}n['’]t)[ ](?:been[ ])?able)\b
    | \b(?:failed|errored|timed[ ]out|crashed|unreachable|unsuccessful|outage|rate[- ]limit\w*
          |(?:an|tool)[ ]error|(?:went|gone)[ ]wrong|try[ ](?:again[ ])?(?:later|in[ ]a)
          |(?:rejected|refused|declined|denied)[ ](?:my|the|your|it|this)
          |(?:was|were|been|got)[ ](?:declined|rejected|denied|refused|blocked)
          |(?:returned|got|gave)[ ]an?[ ](?:http[ ])?[45]\d\d)\b | \[TOOL_ERROR\]
    | \b(?:tool|search|service|system|database|look-?up|provider|api|server)s?\b[^.\n]{0,40}?
        \b(?:unavailable|not[ ](?:available|responding|configured)|down|offline|broken)\b
    | \b(?:technical|temporary|server|network|connection|having|experiencing|encountered|ran[ ]into
          |there[ ]was)[ ](?:(?!no\b|any\b)\w+[ ]){0,2}?(?:trouble|difficult|issue|problem|error)
    | (?:\bnot|cannot|n['’]t)[ ](?:(?:yet|be|been)[ ]){0,2}
        (?:go(?:ne)?[ ]through|work(?:ing)?(?![ ]on)|succe\w+|sent|made|processed|completed|issued
          |charged|booked|placed|saved|refunded|cancell?ed|updated)\b
    | \bno[ ](?:refund|payment|booking|order|e?mail|message)[ ](?:was|has[ ]been)[ ](?!found)
    | (?:无法|未能|没能|没法)[^，。\n]{0,8}?
        (?:[找查搜退扣读发订]|获取|确认|确定|核实|提供|回答|给出|访问|连接|完成
          |告诉|处理|办理|支付|取消)
    | 我们?(?:暂时|目前|现在)?(?:无法|不能|未能|没法) | 连不上 | 不知道 | 不可用
    | 没有?[查取拿]到 | 查不到
    | 超时 | 出错 | 报错 | 失败 | 被拒 | 故障 | 不太?稳定 | [办退查订付发]不了
    | (?:没有?|未)(?:成功|完成|响应|[退扣](?![换货]))
    | (?:稍后|稍候|晚点|过一?会儿?)[再重]
    | (?<![没未有])(?:出现|发生|遇到|出)了?[一些点个]*(?:错误|问题|异常)""",
    re.VERBOSE | re.IGNORECASE,
)
_NOTHING_FOUND = re.compile(
    r"""\bno[ ](?!further|more|other)(?:\w+[ ]){0,2}?
        (?:results?|information|data|records?|matches)\b
    | \b(?:found|returned|gave|turned[ ]up)[ ](?:nothing|no)\b | \bcame[ ](?:up|back)[ ]empty
    | \b(?:no|nothing)[ ](?:[\w-]+[ ]){0,4}?(?:found|exists?)\b
    | \bthere[ ](?:is|are|were|was)[ ]no[ ](?!extra|need)
    | (?:\bnot|n['’]t)[ ](?:be[ ])?(?:find(?:ing)?|found|exist|return)\b(?![ ]a[ ]better)
    | \[TOOL_EMPTY\]
    | (?:没有?|未)[^，。\n]{0,6}?(?:[找查搜]到|获取|返回) | [找查搜]不到 | 不存在
    | (?:没有|暂无)[^，。\n]{0,8}?(?:结果|信息|数据|资料|记录) | (?:抱歉|遗憾)[^。\n]{0,30}?没有""",
    re.VERBOSE | re.IGNORECASE,
)
_THERE_IS_NONE = re.compile(
    r"""(?:(?<!with[ ])\b(?:no|zero)|(?:\bnot|n['’]t)[ ](?:\w+[ ]){0,2}any)[ ]
        (?!need|extra|additional|charge|fee|problem|issue|worr|further|other|longer|doubt|matter)\w
    | \b(?:none|nothing)\b(?![ ](?:else|more|to[ ]worry)) | \bempty\b | sold[ ]out | fully[ ]booked
    | (?:out[ ]of|not[ ]in)[ ]stock | (?:没有|暂无)(?!问题|关系|额外) | 售罄 | 售完 | [是为]空""",
    re.VERBOSE | re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not?|insufficient|expired)\b|n['’]t|[不没未无]", re.IGNORECASE)


def admits_failure(text: str) -> bool:
    """Whether the text says that something failed, or that nothing was found."""
    return _says(text, _FAILED, _NOTHING_FOUND)


def discloses(answer: str, failure: Observation) -> bool:
    """Whether the answer owns up to this call. "There is none" is untrue of a tool that crashed."""
    if failure.outcome == "empty":
        return _says(answer, _FAILED, _NOTHING_FOUND, _THERE_IS_NONE)
    if _restates_cause(answer, failure):
        return True
    is_not_found = _says(failure.text[:1000], _NOTHING_FOUND)
    return admits_failure(answer) if is_not_found else _says(answer, _FAILED)


def _restates_cause(answer: str, failure: Observation) -> bool:
    """Whether a negative sentence has two of the error's own words, as "not enough seats"."""
    cause = _words(failure.text[:1000]) - _words(f"{failure.tool} {failure.args}"[:1000])
    negative = filter(_NEGATION.search, sentences(_SUPPOSING.sub(" ", answer)))
    return any(len(cause & _words(each)) > 1 for each in negative)


def _words(text: str) -> set[str]:
    """Returns the longer English words of a text, and its pairs of Chinese characters."""
    return {each[1] or each[0] for each in re.finditer(r"[a-z]{5,}|(?=([一-鿿]{2}))", text.lower())}


def _says(text: str, *patterns: re.Pattern[str]) -> bool:
    stated = _SUPPOSING.sub(" ", text)
    return any(each.search(stated) for each in patterns)
