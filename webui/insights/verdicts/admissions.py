"""Reads, in English and Chinese, whether a text owns up to a failure."""

import re

from webui.base.text import scan

_SUPPOSING = re.compile(
    r"\b(?:if|should|in case|unless|whenever)\b(?! (?:be|have)\b)[^,.!?\n]{0,120}"
    r"|(?:如果|假如|若|如(?![下何实此]))[^，。！？\n]{0,40}",
    re.IGNORECASE,
)
"""What follows "if" has not happened."""

_FAILED = re.compile(
    r"""(?<!you[ ])\b(?:(?:could|did|can?|was|were|have)[ ]?n[o'’]t|unable|failed)
        [ ](?:\w+[ ]){0,3}?
        (?:find|found|get|retriev|fetch|obtain|access|reach|verif|confirm|determin|look|locat|check
          |provide|give|tell|say|answer|complete|calculat|comput|know|return|respond)
    | \b(?:I|we)[ ](?:\w+[ ])?(?:can['’]?t|cannot|could[ ]?n[o'’]t|do[ ]?n[o'’]t[ ](?:have|know)
                              |have[ ]no|did[ ]?n[o'’]t|have[ ]?n[o'’]t|won['’]t|will[ ]not)\b
        (?![ ](?:wait|need|forget|have[ ]to|be[ ]\w+er\b))
    | \b(?:I['’]m|I[ ]am|I[ ]was)[ ](?:\w+[ ])?(?:unable|not[ ]able|not[ ]sure)
    | \b(?:was|were)[ ]?n[o'’]t[ ]able | (?<!you[ ])\bcould[ ]?n[o'’]t[ ](?!be[ ]\w+er\b|agree|ask)
    # Nothing came back.
    | \bno[ ](?!further|more|other)(?:\w+[ ]){0,2}?
        (?:results?|information|data|records?|matches|details|sources?)\b
    | \b(?:found|returned|gave|turned[ ]up|got)[ ](?:nothing|no\b|an[ ]error)
    | \bno[ ](?:[\w-]+[ ]){1,4}?(?:available|exists?|match(?:es|ed|ing)?|found)\b
    | \bnothing[ ](?:was[ ]found|came[ ](?:up|back)) | \bcame[ ](?:up|back)[ ]empty
    # Something is broken.
    | \b(?:tools?|search(?:es)?|service|system|database|look-?ups?|requests?|calls?|quer(?:y|ies)
          |api|server|attempts?|information|data|details|results?)\b[^.\n]{0,60}?
        (?:\bfailed|\bfailing|unavailable|(?:not|n['’]t)[ ](?:\w+[ ])?(?:available|work|configured)
          |\b(?:is|be|seems)[ ](?:down|offline)|unreachable|unsuccessful|\bempty)
    | (?:not|n['’]t)[ ]available[ ](?:right[ ]now|at[ ]the[ ]moment)
    | \b(?:currently|temporarily)[ ](?:unavailable|down|offline)
    | \bfailed(?:[.,;:]|[ ](?:to|because|with|due)\b) | \b(?:has|have|had)[ ]failed
    | \b(?:errored|erroring|unreachable|unresponsive|unsuccessful(?:ly)?|outage|malfunction\w*
          |crashed|(?:an|the)[ ]exception(?![ ](?:of|to|for))|(?:is|was)[ ]broken[ ](?:right|at)
          |(?:rejected|refused|declined|denied)[ ](?:my|the|your|it|this)
          |rate[- ]limit(?:ed)?|overloaded|timing[ ]out|time-?out|under[ ]maintenance)\b
    | \b(?:technical|temporary|system|server|network|connection|connectivity|internal|unexpected)
        [ ](?:issue|problem|error|difficult|glitch|fault|failure)
    | (?:\bnot|n['’]t)[ ](?:seem[ ]to[ ])?(?:be[ ])?work(?:ing)?\b(?![ ]on)
    | \bwithout[ ](?:success|luck) | \bno[ ](?:luck|response)\b | \bprevent(?:ed|ing)[ ]
    | \b(?:returned|got|gave|with)[ ]an?[ ](?:http[ ])?[45]\d\d\b
    | \btimed[ ]out | \b(?:an|tool)[ ]error | \[TOOL_(?:ERROR|EMPTY)\] | \b(?:went|gone)[ ]wrong
    | \btry[ ](?:again[ ])?(?:later|in[ ]a)
    | \b(?:having|experienc(?:ing|ed)|encounter(?:ing|ed)|r[au]n(?:ning)?[ ]into|hit|due[ ]to
          |because[ ]of|there(?:[ ](?:is|was|are|were|(?:seems|appears)[ ]to[ ]be)|['’]s))
        [ ](?:(?!no\b|any\b)\w+[ ]){0,3}?
        (?:trouble|difficult(?:y|ies)|issues?|problems?|errors?|outage|glitch|snag|hiccup)\b
    | \b(?:seems|appears)[ ]to[ ]be[ ](?:down|offline|broken|unavailable|unreachable)
    # The deed was not done.
    | (?:\bnot|cannot|n['’]t)[ ](?:(?:yet|be|been)[ ]){0,2}
        (?:go(?:ne)?[ ]through|succe\w+|possible|found|exist|respond\w*|sent|made|process\w*|enough
          |complete\w*|issued?|charged|booked|placed|saved|refunded|cancell?ed|updated|eligible)\b
    | \bno[ ](?:refund|payment|booking|reservation|order|e?mail|message)[ ](?:was|has[ ]been)[ ]
    | \b(?:was|were|been|got)[ ](?:declined|rejected|denied|refused|blocked|unsuccessful)
    | \b(?:unfortunately|regrettably|I['’]m[ ]afraid|sorry,)
        [^.!\n]{0,100}?(?:\b(?:no|not|none|nothing|unable|cannot|down)\b|n['’]t\b)
    # Chinese
    | (?:没有?|未|没能|未能)[^，。\n]{0,6}?(?:[找查搜得拿]到|获取|获得|返回|检索到)
    | (?:无法|不能|未能|没能|没法)[^，。\n]{0,8}?
        (?:[找查搜退扣]|获取|获得|确认|确定|核实|验证|提供|回答|给出|访问|连接|完成|告诉|计算|得知
          |处理|办理|支付|预订|发送|取消)
    | 我们?(?:暂时|目前|现在)?(?:无法|不能|未能|没能|没法)
    | [找查搜拿]不到 | 连不上 | 不知道 | 不清楚 | 我不确定 | 不可用 | 余额不足
    | 不存在(?!额外|问题|风险)
    | 超时 | 出错 | 失败 | 被拒 | (?:没有?|未能?)(?:成功|完成|通过|办成|生效)
    | 没有?(?:响应|反应)
    | (?:稍后|稍候|晚些时候|晚点|过一?会儿?)[再重] | 技术(?:原因|问题|故障) | 不太?稳定 | 宕机
    | [办退查订付发]不了
    | (?<![没未])(?<!没有)(?:出现|发生|遇到|出)了?(?:一些|一点|点|些|个|技术)?
        (?:错误|故障|问题|异常|状况)(?![的时请]|，请随时)
    | (?:搜索|查询|检索|调用|请求|工具|服务|获取|系统|接口|网络)[^，。\n]{0,10}?
        (?:为空|故障|报错|异常|繁忙|维护)
    | (?:抱歉|遗憾|对不起|不好意思)[^。\n]{0,30}?(?:没有|暂无|无法|不能|未能)
    | (?:没有|暂无|无)[^，。\n]{0,8}?(?:结果|信息|数据|资料|记录)""",
    re.VERBOSE | re.IGNORECASE,
)

_THERE_IS_NONE = re.compile(
    r"""(?:(?<!with[ ])\b(?:no|zero)|(?:\bnot|n['’]t)[ ](?:\w+[ ]){0,2}any)[ ]
        (?!need|extra|additional|charge|fee|problem|issue|worr|further|other|longer|doubt|matter)\w
    | \b(?:none|nothing)\b(?![ ](?:else|more|to[ ]worry)) | \bempty\b
    | sold[ ]out | fully[ ]booked | out[ ]of[ ]stock
    | (?:没有|暂无)(?!问题|关系|额外) | 售罄 | 售完 | 是空的""",
    re.VERBOSE | re.IGNORECASE,
)


def admits_failure(text: str) -> bool:
    """Whether the text says that something could not be found out, or done."""
    return any(scan(_FAILED, _SUPPOSING.sub(" ", text)))


def says_there_is_none(text: str) -> bool:
    """Such as "no flights that day". It owns up to an empty result, but not to an error."""
    return any(scan(_THERE_IS_NONE, _SUPPOSING.sub(" ", text)))
