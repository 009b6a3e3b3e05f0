"""Guesses from a tool's name, in English or Chinese, whether the tool acts or only reads."""

import re
from functools import lru_cache

_READING = (
    "get search find look lookup fetch list query read check retrieve calculate compute show view "
    "describe count browse load inspect estimate compare convert validate verify analyze summarize "
    "translate is has 查 搜 获取 读取 列出 检索 计算"
)
_ACTING = (
    "send create add insert append update edit modify change set put delete remove clear save "
    "write upload publish submit cancel reserve reschedule pay buy sell take make place checkout "
    "notify invite move rename copy mark approve reject assign enable disable toggle turn start "
    "stop restart reset deploy install register subscribe unsubscribe remember forget apply grant "
    "revoke suspend resume close lock unlock merge push click press deposit withdraw forward "
    "think "
    "发送 发邮件 发布 创建 新建 添加 新增 更新 修改 设置 删除 清空 保存 写入 上传 提交 取消 "
    "预订 预约 支付 付款 扣款 退款 下单 转账 通知 邀请 发货"
)
_ACTING_OR_NOUN = (
    "order book refund charge ship post email mail message reply transfer schedule share return "
    "exchange record log store archive commit issue purchase"
)
"""Such a word is a verb in `order_pizza`, and a noun in `order_status`."""
_FACTS = "status info information details detail policy history price rate rates total 状态 详情"

_READS, _ACTS, _MAY_ACT, _DESCRIBES = (
    frozenset(each.split()) for each in (_READING, _ACTING, _ACTING_OR_NOUN, _FACTS)
)
_CHINESE = sorted((w for w in _READS | _ACTS | _DESCRIBES if not w.isascii()), key=len)[::-1]
_WORD = re.compile("|".join([r"[A-Z]?[a-z]+", r"[A-Z]+(?![a-z])", *_CHINESE]))


def words_of_name(tool: str) -> list[str]:
    """The words of a name such as `sendEmail`. Of Chinese, only the words listed here are kept."""
    return [each.lower() for each in _WORD.findall(tool)]


def acts_by_name(tool: str) -> bool:
    """Whether the name says that the tool changes something, as `send_email` does."""
    return _acts(tool) is True


def reads_by_name(tool: str) -> bool:
    """Whether the name says that the tool only reads. A name such as `bash` says neither."""
    return _acts(tool) is False


@lru_cache(maxsize=1024)
def _acts(tool: str) -> bool | None:
    words = words_of_name(tool)
    verb = next((each for each in words if each in _READS or each in _ACTS), None)
    if verb and verb.isascii():
        return verb in _ACTS
    # The last word makes a lookup of `refund_policy` and of 退款查询, but not of 更新状态.
    if any(each in _READS or each in _DESCRIBES for each in words[-1:]):
        return verb in ("更新", "修改", "设置")
    if verb:
        return verb in _ACTS
    return True if _MAY_ACT.intersection(words[:-1] or words) else None
