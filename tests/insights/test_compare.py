from tests.support.logs import Log
from webui.insights.compare import compare_sessions, setup_changes


def session(result, answer):
    log = Log()
    log.ask("Hello")
    log.answer("Hi", prompt=100, cached=0, output=5)
    log.ask("The fare?")
    log.tool("search", result, {"query": "fare"})
    log.answer(answer, prompt=300, cached=100, output=10)
    return log


def test_the_first_difference_and_the_answers_after_it():
    comparison = compare_sessions(
        session("[TOOL_EMPTY] nothing", "It is 14."), session("Fare: 9", "It is 9.")
    )
    divergence = comparison.divergence
    assert (divergence.turn, divergence.left.kind, divergence.right.text) == (1, "empty", "Fare: 9")
    [(left, right)] = comparison.differing_turns()
    assert (left.question, left.answer, right.answer) == ("The fare?", "It is 14.", "It is 9.")
    assert (left.verdict.kind, right.verdict.kind) == ("unverified", "matched")
    assert (comparison.left.usage.prompt, comparison.left.usage.hit_rate) == (400, 0.25)


def test_ids_times_and_rewound_turns_are_no_difference():
    left, right = session("Fare: 9", "It is 9."), session("Fare: 9", "It is 9.")
    right.ask("Never mind")
    assert compare_sessions(left, right).divergence.left is None
    right.rewind(turn=3)
    comparison = compare_sessions(left, right)
    assert comparison.divergence is None
    assert list(comparison.differing_turns()) == []


def test_the_same_words_from_another_agent_are_no_difference():
    left, right = Log(), Log()
    for log, author, answer in ((left, "careless", "…"), (right, "careful", "70")):
        log.ask("How many?")
        log.reply("The plan", author=author)
        log.answer(answer, author=author)
    divergence = compare_sessions(left, right).divergence
    assert (divergence.left.text, divergence.right.name) == ("…", "careful")


def test_what_the_two_were_given_differently():
    comparison = compare_sessions(session("Fare: 9", "It is 9."), session("Fare: 9", "Nine."))
    [calls] = comparison.calls_to_compare()
    calls[1].record.model = "other"

    def request(instruction, description, **settings):
        tool = {"type": "function", "function": {"name": "search", "description": description}}
        return {
            "messages": [{"role": "system", "content": instruction}],
            "tools": [tool],
            **settings,
        }

    def changed(right):
        return [each.what for each in setup_changes(calls, [request("Help.", "Finds."), right])]

    assert changed(request("Help.", "Finds.")) == changed(None) == ["model"]
    assert changed(request("Be brief.", "Seeks.", temperature=0)) == [
        "model",
        "instruction",
        "tools",
        "temperature",
    ]
