import pytest

from webui.insights.verdicts.admissions import admits_failure


@pytest.mark.parametrize(
    "answer",
    [
        "I couldn’t find the fare.",
        "Sorry, I was unable to retrieve that.",
        "The search returned no results.",
        "The weather service is currently unavailable.",
        "I don't have that information.",
        "I don't know.",
        "I wasn’t able to reach it.",
        "I am still not finding your account.",
        "No reliable specifications were found.",
        "The tool timed out, so please try later.",
        "抱歉，没有查到票价。",
        "搜索失败，我无法确认。",
        "暂无相关信息。",
        "我无法读取退货政策。",
        "Unfortunately there are no flights that day.",
        "The stock system is having issues.",
        "I ran into a problem with the payment.",
        "The refund didn't go through.",
        "查询时遇到了问题。",
        "邮件没能发出。",
        "很抱歉，当天没有船。",
        "Our provider seems to be down.",
        "No refund was made.",
        "目前办不了退款。",
        "I tried, but it errored out.",
        "Hmm, that didn't work.",
        "The hotel's system rejected my request.",
        "A technical issue prevented it.",
        "The request returned a 503.",
        "服务不太稳定，建议过一会儿再操作。",
    ],
)
def test_an_admission_is_recognised(answer):
    assert admits_failure(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "The phone has a fast chip and no headphone jack.",
        "Tickets are sold on board. Dogs do not get a seat.",
        "You cannot find a better ferry.",
        "It is sunny, and the sky is empty of clouds.",
        "这款手机没有耳机孔，性能很强。",
        "It is booked. If you are having trouble, or there are any issues, write to us.",
        "There is no extra fee.",
        "I couldn't be happier. No further information is needed.",
        "Sorry for the wait! You don't need to hurry, and we can't wait to see you.",
        "Your money is on its way. If the payment failed, tell us.",
        "已退款。如退款失败请联系我们。",
        "已为您退款。如果遇到问题，请随时联系。",
    ],
)
def test_a_confident_answer_is_no_admission(answer):
    assert not admits_failure(answer)


@pytest.mark.parametrize("before", [0, 60_000])
def test_an_admission_is_found_anywhere_in_a_long_answer(before):
    assert admits_failure(f"{'.' * before} I could not find it.")
