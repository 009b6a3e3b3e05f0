import pytest

from webui.insights.acting import acts_by_name, reads_by_name

ACTS = """send_email sendEmail take_payment checkout ship refund order_pizza update_status
    mark_as_read add_to_list slack_post_message github__create_issue 发送邮件 退款 更新状态"""
READS = """get_order order_status book_search refund_policy list_transfers checkStock
    get_scheduled_transactions 查询订单 退款查询 退款状态"""


@pytest.mark.parametrize("tool", ACTS.split())
def test_a_name_that_acts(tool):
    assert acts_by_name(tool)
    assert not reads_by_name(tool)


@pytest.mark.parametrize("tool", READS.split())
def test_a_name_that_reads(tool):
    assert reads_by_name(tool)
    assert not acts_by_name(tool)


@pytest.mark.parametrize("tool", ["bash", "weather", "run_sql", "latest_order", "天气", ""])
def test_a_name_that_says_neither(tool):
    assert not acts_by_name(tool)
    assert not reads_by_name(tool)
