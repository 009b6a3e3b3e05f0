"""The one table of guesses: how tools suggest that they failed or found nothing.

A text that reports a failure says so at once. One that is merely about failures mentions them
further in, or is laid out as a log or a list. So the patterns match from a text's start.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from webui.log.classify import declared, has_error_field, outcome_of
from webui.log.envelope import Envelope, is_fine, number, plain_word
from webui.log.observation import Reason

_OPENING = 2000
"""This many characters are read at the start of a text, and at its end for an exit code."""
_BRIEF = 400
"""A longer text holds more than one remark and a hint."""
_MOST_ROWS = 100
"""A list with more rows than this is a table of data, whatever the rows say."""

_SUBJECT = r"""(?:(?:'[^'\n]{0,80}'|"[^"\n]{0,80}"|[^\s:,;]{0,80}[^\s:,;.!?]) ){0,6}?"""
_PLAIN = r"(?!no |none |nothing )(?:[a-z][\w'/-]* ){0,5}?"
"""A subject with no count in it: "Upload failed" is a report, and "3 tests failed" is data."""
_END = r"(?= ?(?:[:.,;!)\n：，。！]|- |$))"
_CANNOT = r"(?:could ?n[o']t|can ?(?:no|')t|(?:was |were |am )?unable to)"
_TOPIC = (
    r"(?:handl|logg|report|track|monitor|correct|check)ing"
    r"(?: (?:in|is|are|with|and|for|of|best|guide|\w+ (?:is|are))\b|\s*(?:[:\n]|$))"
)
_DOING = rf"(?!{_TOPIC})(?:\w+ing|while|when|in|on|from|with|at|for|returned)\b"
_EXCEPTION = (
    r"(?-i:(?:[a-z_]\w*\.)*[A-Z]\w*(?:Error|Exception|Timeout)|[\w.]+\.(?:errors|exceptions)\.\w+)"
)
_HTTP = (
    r"(?:bad (?:request|gateway)|unauthori[sz]ed|forbidden|not found|too many requests"
    r"|(?:internal )?server error|client error|service (?:temporarily )?unavailable"
    r"|(?:gateway|request) time-?out|method not allowed|unprocessable \w+)"
)
_SETTING = (
    r"['\"`]?(?:key|token|credential|variable|parameter|argument|client|package|id|url|path"
    r"|\w+_\w+)s?['\"`]?"
)
_RESULTS = (
    r"(?:results?|match(?:es)?|data|information|records?|rows|items|hits|entries|content|answer"
    r"|files|documents|messages|emails|events|articles|memories|tasks|response|tables|orders)"
)
_GOOD_NEWS = (
    r"(?:(?!open )\w+ )?(?:error|problem|warning|vulnerabilitie|conflict|violation|threat|issue)s?"
    r"\b(?![^\n]*(?:matching|query|repo|project))"
)
_MACHINERY = (
    r"(?:service|server|api|database|tool|sandbox|network|connection|query|operation|request|access"
    r"|session|file|engine|browser|client|endpoint|execution|command|host|backend|process|login"
    r"|authentication|authorization|upload|download|input|payload|integration|feature|resource)"
)
_BROKEN = (
    r"(?:down|offline|busy|overloaded|un(?:reachable|available|responsive)|under maintenance"
    r"|not (?:responding|running|available|connected|reachable|enabled|allowed|permitted|ready)"
    r"|aborted|interrupted|forbidden|blocked|disabled|lost|too (?:large|long|big)"
    r"|crashed|malformed|is ?n't (?:supported|available|running)|rate.limit\w+(?: us)?)"
)
"""These words are a failure when said of machinery. Of a seat or a road, they are data."""
_ZH_MACHINERY = r"(?:服务器?|系统|接口|网络|连接|数据库|工具|请求|账[号户]|API)"
_ZH_BROKEN = r"(?:不可用|繁忙|维护中|不上|重置|中断|断开|无响应|无法\w{2,4}|冻结|返回 ?[45]\d\d)"
_ZH_SUBJECT = r"[^，。；：:,\n]{0,30}?"
_ZH_PLAIN = (
    rf"(?!{_ZH_SUBJECT}(?:未|没有?|无|[\d个次条项笔])[发现生出检测到任何明显语法]*[失错异超])"
)
_ZH_END = r"了?(?=\s*(?:[:：，,。.！!；(（\n-]|$))"

_PREAMBLE = re.compile(
    r"^[\W_]{0,8}(?:(?:(?:i'?m |i am |we're )?sorry|unfortunately|oops|warning"
    r"|[很非常]*抱歉|对不起|很遗憾)(?:\W{1,3}but)?\W{1,3})?",
    re.I,
)
_LOG_LINE = re.compile(
    r"^\W?(?:\d{4}[-/]\d\d[-/]\d\d[ T]\d|\d\d:\d\d:\d\d|(?:INFO|DEBUG|WARN(?:ING)?)\b)", re.M
)
_LIST = re.compile(r"\[1\]|1[.、)] ?\D|[-*•] |#+ (?!error\W*\n)", re.I)
_GOES_ON = re.compile(
    r"\b(?:but|instead|however|here are|showing|succeeded)\b"
    r"|但|不过|以下是|已自动|已为|(?<![未不])成功",
    re.I,
)
_FAILED = re.compile(
    r"fail(ed|ure)?|fatal|exception|time(d )?out|(\w+ )?(error|denied)|unauthori[sz]ed|forbidden|"
    r"nok|rate limited|invalid request|over query limit|失败|错误|异常|超时"
)
_NOTHING = re.compile(r"empty|not found|(no|zero) (results?|data|match(es)?)|未找到|无结果")
_EXIT_CODE = re.compile(
    r"(?:^\W{0,3}(?:(?:the )?(?:command|process|script|program) (?:\w+ ){0,2})?|[<\[(])"
    r"(?:(?:exit|return)[ _-]?(?:code|status)|exited|rc|退出[状态]{0,2}码|返回码)"
    r"(?: with)?(?: (?:non-zero )?(?:exit )?(?:code|status))?(?: is| was)?[\s:：=>*]{1,4}(-?\d+)"
    r"(?= ?(?:[<\])(.,;*]|$))",
    re.I | re.M,
)
_BLANK_OUTPUT = re.compile(
    r"(?:[^\n]{0,80}(?:results?|relevant \w+|output|observation|matches|结果|输出)"
    r"[^\n:：]{0,80}[:：]"
    r"|#+ [^\n]{0,80}\n|<(?P<tag>results?|output|documents)>(?=\s*</(?P=tag)>$))"
    r"\s*(?P<rest>.*?)(?:</(?P=tag)>)?$",
    re.I | re.S,
)


class Opening(str):
    """A pattern that decides a text of any length.

    A plain pattern decides only a brief text that does not go on to offer something.
    """


def _has_failed_status(result: Envelope) -> bool:
    roles = result.roles
    if any(roles["failed"]) or (result.messages and {False, "false"} & {*roles["done"]}):
        return True
    says_so = any(each is False or _FAILED.fullmatch(plain_word(each)) for each in roles["status"])
    return says_so and _describes_call(result)


def _has_failing_code(result: Envelope) -> bool:
    roles = result.roles
    named = (*roles["error_code"], *roles["exit_code"])
    if any(number(each) not in (0, 200) or _FAILED.fullmatch(plain_word(each)) for each in named):
        return True
    codes = [] if result.has_content else roles["code"]
    http = (*roles["http_code"], *roles["status"], *codes)
    if any(400 <= number(each) < 600 for each in http) and _describes_call(result):
        return True
    # APIs differ on what 0 and 1 mean, and a code such as SAVE20 is no status at all.
    is_odd = any(abs(number(each)) >= 600 or number(each) < 0 for each in codes)
    is_named = any(re.fullmatch(r"e\d+|err.*", plain_word(each)) for each in codes)
    return (is_odd or is_named) and bool(result.messages) and not any(map(is_fine, result.messages))


def _describes_call(result: Envelope) -> bool:
    """A record has a status of its own: the lookup of a failed payment has not itself failed."""
    return len(result.data) <= 1 or bool(result.messages)


def _exit_code(result: Envelope) -> int | None:
    """Returns a command's exit code, from a field or from the first or last lines of its output."""
    for code in result.roles["exit_code"]:
        if code in (0, "0"):
            return 0
    for text in result.texts[:1]:
        first = "\n".join(text[:_OPENING].strip().split("\n")[:3])
        last = "\n".join(text[-_OPENING:].strip().split("\n")[-3:])
        if found := _EXIT_CODE.search(first) or _EXIT_CODE.search(last):
            return int(found[1][:9])
    return None


def _is_missing_key(result: Envelope) -> bool:
    """Whether the text is only a word in Python's quotes, which is all that a `KeyError` says."""
    return len(result.texts) == 1 and bool(re.fullmatch(r"'[^'\n]{1,60}'", result.texts[0]))


def _fails_in_each_row(result: Envelope) -> bool:
    """Whether every part of a batch failed, as when each of three pages could not be fetched."""
    rows = result.rows
    if not rows and len(result.data) > 1:  # Such as {"Paris": {"error": …}, "Rome": {"error": …}}.
        rows = [*result.data.values()]
    may_fail = 0 < len(rows) <= _MOST_ROWS and not any(isinstance(e, int | float) for e in rows)
    return may_fail and all(map(_is_failed_row, rows))


def _is_failed_row(row: Any) -> bool:
    """A row with several fields of its own, or no cause, is a record of something that failed."""
    result = Envelope(row, {})
    has_cause = has_error_field(result) or result.messages or result.texts
    if not has_cause or len(result.data) > 2:
        return False
    return outcome_of(declared(result) or guess(result)) == "error"


def _lists_nothing(result: Envelope) -> bool:
    """Whether the list that was asked for is empty, with only labels or a hint beside it."""
    roles = result.roles
    lists = [name for name, value in result.blanks.items() if value == []]
    if result.texts or result.rows or not (lists or False in roles["found"]):
        return False
    beside = [value for name, value in result.data.items() if name not in ("current", "size")]
    are_labels = len(beside) <= 3 and all(isinstance(v, str) and len(v) < 80 for v in beside)
    names = re.compile(rf"\w*(?:{_RESULTS}|organic|list)", re.I)
    is_the_point = roles["count"] or False in roles["found"] or any(map(names.fullmatch, lists))
    return are_labels and bool(is_the_point)


def _heads_nothing(result: Envelope) -> bool:
    """Whether a text is a heading with nothing under it, or only a remark that there is nothing."""
    text = "\n".join(result.texts)
    heading = len(text) <= _BRIEF and _BLANK_OUTPUT.match(text.strip())
    if not heading:
        return False
    under = Envelope(heading["rest"], {})
    return outcome_of(declared(under) or guess(under)) == "empty"


GUESSES: dict[Reason, dict[str, str | Callable[[Envelope], bool]]] = {
    "error_field": {'{"success": true, "error": "timeout"}': has_error_field},
    "failed_status": {'{"status": "failed"}': _has_failed_status},
    "failed_rows": {'[{"url": "a", "error": "x"}, {"url": "b", "error": "x"}]': _fails_in_each_row},
    "error_page": {
        "<title>502 Bad Gateway</title>": Opening(
            rf"(?s:(?=\w+[ >]).*?)(?:(?:title|h1)>\s*(?:(?:[45]\d\d\W+)?{_HTTP}|error\W*\d*|"
            r"[^<|]*\| 5\d\d: [^<]*)\s*<|\?>\s*<Error(?:Response)?[ >])"
        ),
    },
    "traceback": {
        "Traceback (most recent call last)": Opening(
            r"(?:.{0,120}\n){0,3} *Traceback \(most recent call"
        ),
        "KeyError('price')": Opening(
            rf"(?:class ')?{_EXCEPTION}(?:\(['\"\w)]|'?>|:|\) | (?:near|at|on) line|\n\s+at |$)"
        ),
        "'price'": _is_missing_key,
        "1 validation error for Search": Opening(r"\d+ validation errors? for \w"),
        "[Errno 111] Refused": Opening(
            r"errno -?\d|(?-i:E[A-Z]{4,}):|exception in thread |panic: "
        ),
        "<urlopen error timed out>": Opening(r"https?connectionpool\(|urlopen error"),
    },
    "error_label": {
        "Error: no key": Opening(
            r"(?:error|exception|fatal|failed|failure|错误|錯誤|异常|失败)"
            r" ?(?:[:：\]!>](?! ?\d\d?(?:,|$))|- |$)"
        ),
        "Call id: 7\nError: x": Opening(r"call id: \S+\nerror:"),
        "Status: error": Opening(r"status: ?(?:error|failed)\b"),
        "MCP error -32602: x": Opening(r"(?:mcp )?error(?: code)?:? [(\[]?-?\d+[)\]]? ?(?::|- |$)"),
        "Database error: locked": Opening(
            rf"(?!last |standard |margin ){_PLAIN}(?:error|exception)"
            r"(?: \(?\d+\)?)?(?::(?! *(?:[\d.]+%?(?:$|[\n,])|none\W*$))|(?<!an exception)\.?$)"
        ),
    },
    "error_code": {
        '{"code": 40001, "msg": "bad signature"}': _has_failing_code,
        "<returncode>1</returncode>": lambda result: bool(_exit_code(result)),
        "It exited with code 2": Opening(
            rf"{_SUBJECT}exit(?:ed with)?(?: exit)? ?(?:code|status):? -?[1-9]"
        ),
        "curl: (6) No host": Opening(r"curl: \(\d+\) |npm (?:err!|error )|upstream connect error"),
        "503 Service Unavailable": rf"(?:http\S* )?[45]\d\d\W+{_HTTP}(?:{_END}| for url)",
        "HTTP 503": rf"(?:http(?: error)?|status(?: code)?):? [45]\d\d{_END}",
        "It returned status 500": rf"{_SUBJECT}(?:returned|responded with) (?:http|status)"
        r"(?: code)? [45]\d\d\b",
    },
    "says_failed": {
        "Error reading the file": Opening(rf"(?:error|exception) {_DOING}(?:.*:|.*$)"),
        "An error occurred": Opening(
            rf"{_PLAIN}(?:error|exception|problem) (?:has |was )?"
            r"(?:occurr?ed|encountered|raised|thrown)"
        ),
        "There was a problem": Opening(
            rf"(?:there was|{_PLAIN}(?:encountered|returned|raised|got)) an? "
            r"(?:\w+ )?(?:error|exception|problem|issue)\b|something went wrong"
        ),
        "Failed to send it": Opening(
            rf"failed (?:to |\w+ing\b)|{_CANNOT} (?!find|locate)(?-i:[a-z])"
        ),
        "Tool 'x' failed after 1 attempt": Opening(
            rf"{_PLAIN}(?:['\"`][^\n]{{1,80}}?['\"`] )?failed(?::(?! ?\d\d?(?:,|$))"
            r"| with (?:error|status|exit|code)| at line | after \d+ (?:attempt|tr[iy]|retr))"
        ),
        "查询失败": Opening(
            rf"(?![^:：]*(?<![未不])成功){_ZH_PLAIN}{_ZH_SUBJECT}"
            rf"(?:失[败敗]|出[错錯]|报错|超[时時]|[未不]成功){_ZH_END}"
        ),
        "查询时发生错误": Opening(
            rf"{_ZH_PLAIN}{_ZH_SUBJECT}(?:(?:发生|出现|遇到)\w{{0,5}}(?:错误|异常|问题)|"
            r"(?:参数|网络|系统|服务器?|内部|请求|接口|未知|格式|连接|调用|查询|执行|计算|解析|"
            rf"API ?|读取|写入)(?:错误|异常)){_ZH_END}"
        ),
        "Network error while saving: x": rf"(?!(?:no|the|last|standard) )(?:[a-z]+ ){{1,2}}"
        rf"(?:error|exception) {_DOING}.*:",
        "Problem sending it: x": r"(?:problem|trouble|failure|timed out|timeout) "
        r"(?-i:[a-z]+ing|while|after)\b(?! (?:is|are)\b)",
        "It gave up. Error: x": r".{0,120}[.!] (?-i:Error): ",
        "I could not reach it": rf"(?:i|we) {_CANNOT} "
        r"(?:access|get|fetch|retrieve|connect|reach|read|open|process|complete)",
        "The request timed out": rf"{_PLAIN}(?:failed|timed out|unsuccessful)"
        rf"(?!: ?\d)(?:{_END}| \(| (?:with|for|due|because|after|while)\b)",
        "It could not be sent": rf"{_SUBJECT}(?:could not be (?:\w+ed|sent|read|written)|"
        r"was not (?:sent|saved|processed|created|updated|deleted|completed)|"
        rf"did ?n[o']t (?:work|succeed|go through)){_END}",
        "It wasn't able to answer": rf"{_PLAIN}(?:was ?n[o']t able to|was unable to) "
        rf"(?:answer|process|connect|retrieve|fetch|parse)|{_PLAIN}did not "
        r"(?:respond|complete|finish) (?:with)?in ",
        "Your card was declined": rf"{_PLAIN}"
        r"(?:card|payment|transaction|transfer|charge|request|booking) (?:was |has been )?"
        rf"(?:declined|rejected|refused)(?:{_END}| by )",
        "Insufficient funds": r"(?:insufficient|not enough) "
        rf"(?:(?!is |are )\w+ ){{0,2}}?\w+(?:{_END}| (?:for|in|on|to)\b)",
        "Unknown action 'x'": rf"(?:invalid|unsupported|unknown|missing|malformed) {_PLAIN}"
        rf"(?:{_SETTING}|input|format|type|action|operation|command|tool|request|json|query)\b",
        "Invalid city: x": r"(?:invalid|unsupported|unknown|unrecogni[sz]ed) (?-i:[a-z])"
        r"(?![\w ]+(?:ed|s): \d|[\w ]+ (?:is|are) )[\w ]{0,40}(?:[:.'\"]|$)",
        "'x' is not a valid date": rf"{_SUBJECT}(?:is|are) not (?:a )?"
        r"(?:valid|installed|configured|supported|initiali[sz]ed|file|directory)\b",
        "Text cannot be empty": rf"{_SUBJECT}(?:cannot be (?:empty|none|null)|"
        rf"already exists(?:{_END}| and\b)|"
        r"must be (?:an? )?(?:list|string|number|integer|positive|one of|provided))",
        "API_KEY is not set": rf"{_SUBJECT}{_SETTING} (?:is |are )?(?:missing|invalid|expired|"
        rf"required(?:{_END}| to use)|not (?:set|provided|configured))",
        "Knowledge is not set": rf"(?!the |your ){_PLAIN}not set{_END}|"
        r"(?:\w+ ){0,2}(?:name|description|text|query|prompt|input|login|authentication) "
        r"(?:is )?required\W*$",
        "No city provided": rf"no {_SUBJECT}(?:provided|specified|configured){_END}",
        "Please set a key": r"(?:please|you (?:must|did not)) (?:provide|specify|set) "
        rf"(?:either|at least|{_SUBJECT}(?:to (?!the |our )\w+|valid|{_SETTING}(?! at\b)))\b",
        "You don't have permission": r"you (?:do ?n[o']t have (?:permission|access)|"
        r"are not (?:authori[sz]ed|logged in))|bad credentials|not logged in",
        "Permission denied": rf"{_PLAIN}(?:(?:permission|access|request) (?:is )?denied|"
        r"(?:rate limit|quota|deadline|retries) (?:exceeded|reached)|connection (?:refused|reset)|"
        r"not authenticated)"
        rf"(?:{_END}| (?:for|by|to|with)\b)",
        "The service is down": rf"{_PLAIN}{_MACHINERY} (?:'[^']{{1,60}}' )?"
        r"(?:is |was |has (?:been )?)?"
        rf"(?:\w+ly )?{_BROKEN}(?:{_END}| \(| (?:for|due|because|right now|at the moment|by)\b)",
        "The session expired": rf"{_PLAIN}(?:token|session|key) (?:has )?expired\b|"
        rf"no active (?:session|connection){_END}",
        "division by zero": r"(?:float )?division by zero|\w+ index out of range|"
        r"'\w+' object (?:has no attribute|is not)",
        "Busy, retry in 20 s": r".{0,80}[,.] (?:please )?(?:retry|try again) (?:in|after) \d",
        "No space left on device": r"no space left on|out of memory|broken pipe|read-only file sys",
        "Unauthorized": rf"(?!not found)(?:{_HTTP}|timeout(?!: *\d)|rate limited){_END}",
        "sh: x: command not found": r".{0,200}(?:: (?:no such file or directory|command not found|"
        r"permission denied)|please try again later)\W*$",
        "无法获取汇率": r"(?:暂时|目前)?(?:[无無]法(?![律定人])|未能)(?!找到|查到|\w*》)",
        "城市名称有误": rf"{_ZH_SUBJECT}(?:有误|不正确|不合法|暂不支持\w{{0,6}}){_ZH_END}",
        "未配置密钥": r"无效的|不支持的|缺少\w{0,6}参数|未(?:配置|设置|授权|登录)|请先登录|"
        r"未知的?(?:工具|操作|命令|参数)",
        "权限不足": rf"{_ZH_SUBJECT}"
        r"(?:权限不足|没有权限|无权限?访问|被拒绝|被禁用|不能为[空零]|未配置|"
        rf"(?:参数|密[钥码]|令牌|登录|会话|签名|验证码|key ?|token ?)"
        rf"(?:无效|错误|已?过期|已?失效)){_ZH_END}",
        "余额不足": rf"{_ZH_SUBJECT}(?:(?:额度|配额|余额)(?:不足|已用[完尽])|过于频繁|"
        rf"(?:次数|频率|请求)\w{{0,2}}(?:上限|超限|限制)){_ZH_END}",
        "系统繁忙": rf"{_ZH_SUBJECT}{_ZH_MACHINERY}[正暂时已被当前]{{0,3}}{_ZH_BROKEN}"
        rf"{_ZH_END}|.{{0,60}}[请請]稍[后後](?:重试|再[试試])",
    },
    "bare_envelope": {'{"engine": "web", "results": []}': _lists_nothing},
    "says_nothing": {
        '{"status": "ZERO_RESULTS"}': lambda result: (
            not result.has_content
            and any(_NOTHING.fullmatch(plain_word(each)) for each in result.roles["status"])
        ),
        "Search results for 'ferry':": _heads_nothing,
        "Logs:\n[]": r"[\w ]{1,30}:\n(?:\[\]|\{\})(?:\n[\w ]{1,40}:\s*none)?$",
        "I couldn't find it": rf"(?:i |we )?(?:{_CANNOT}|did ?n[o']t) (?:find|locate)\b",
        "No flights were found": rf"no (?!{_GOOD_NEWS}){_SUBJECT}(?:found|returned|retrieved|"
        rf"extracted|match(?:ed|es|ing)?|exists?|registered|yet{_END}|"
        rf"available(?:{_END}| (?:for|in|on|at)\b))(?!\w)",
        "No results": rf"(?:there (?:are|is|were) |you have )?no (?:\w+ ){{0,2}}{_RESULTS}"
        rf"(?:{_END}| (?:for|in|from|to (?:show|display))\b)|no such \w",
        "You have no reminders": rf"you have no (?!{_GOOD_NEWS})(?:\w+ )?\w+s\W*$|"
        rf"no (?!{_GOOD_NEWS})\w+s in the (?:last|past) ",
        "There are no seats available": rf"there (?:are|were) no (?!{_GOOD_NEWS}){_SUBJECT}"
        r"(?:match|available|scheduled|(?:on|for) (?:that|this|the \w+) da(?:te|y))",
        "Order 7 not found": rf"{_SUBJECT}(?:not (?:be )?found|does ?n[o']t exist)"
        rf"(?:{_END}| (?:in|for|at|on|with|or)\b)",
        "It returned no rows": rf"{_SUBJECT}(?:(?:did|does) ?n[o']t (?:match|return|find) any|"
        rf"(?:returned|found|yielded|matched) (?:(?:no|0|zero) (?!{_GOOD_NEWS})\w|nothing))",
        "The folder is empty": rf"{_SUBJECT}(?:is empty|(?:has|contains) no {_RESULTS}){_END}|"
        r"empty (?:set|result|response|dataframe)",
        "0 results": rf"(?:total: )?(?:0|zero) {_RESULTS}(?:{_END}| (?:found|returned|for)\b)",
        "Search done: no matches": r"(?:search|query)\b[^:.\n]{0,60}(?:[:.]| with) (?:no|0) "
        r"(?:results|matches|hits|rows returned)",
        "A PDF with no extractable text": rf"{_SUBJECT}(?:no (?:extractable|readable) \w+|"
        r"returned an empty \w+)",
        "I have no information": r"(?:i|we) (?:do ?n[o']t have any|have no) (?:information|data)",
        "Nothing found": r"nothing (?:was )?(?:found|matche[sd]|to (?:show|display))|"
        r"(?:empty|无|no results)\W*$",
        "没有找到渡轮": rf"{_ZH_SUBJECT}"
        r"(?:(?:未能?|[没沒]有?|无法)(?:[找查搜]|查询|搜索|检索|匹配|获取)到|"
        r"(?:[找查搜]|搜索|查询)不到|查无|未发现(?:匹配|符合))(?!(?:任何)?(?:错误|异常|问题|病毒|漏洞))",
        "暂无数据": rf"{_ZH_SUBJECT}(?:暂无|没有|无)"
        rf"(?:\w{{0,12}}(?:结果|数据|信息|记录|内容|订单|消息)|"
        rf"(?:符合|匹配|相关|可用|待办)\w*){_ZH_END}|暂无(?!异常|风险|问题)\w{{0,12}}\W*$",
        "订单不存在": rf"(?!.*(?:表示|是指|意味)){_ZH_SUBJECT}"
        rf"(?:不存在|为空|(?<!\d)0 ?[条个]\w{{0,2}}(?:结果|记录|数据)){_ZH_END}",
    },
}
"""For each reason: an example of a kind of result, and the pattern or test for that kind."""


def guess(result: Envelope) -> Reason | None:
    """Returns the reason of the first row that fits the result, if any does."""
    if _exit_code(result) == 0:
        return None  # A command that succeeded may print anything, a traceback too.
    texts = _prose(result)
    brief = [each for each in texts if len(each) <= _BRIEF and not _GOES_ON.search(each)]
    for reason, rows in GUESSES.items():
        for test in rows.values():
            if callable(test):
                fits = test(result)
            else:
                tried = texts if isinstance(test, Opening) else brief
                fits = bool(tried) and any(map(_compiled(test).match, tried))
            if fits:
                return reason
    return None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)


def _prose(result: Envelope) -> list[str]:
    """Returns the openings of the texts that speak of the call, without a greeting or an icon."""
    texts = result.texts[:1] if result.has_content else result.messages
    openings = (text[:_OPENING].strip().replace("’", "'") for text in texts)
    return [_PREAMBLE.sub("", each).replace("**", "") for each in openings if not _is_listing(each)]


def _is_listing(text: str) -> bool:
    is_log = _LOG_LINE.search(text) and ("\n" in text or text[:1].isdigit())
    return bool(is_log or _LIST.match(text) or text.startswith(("{", '["', "[{")))
