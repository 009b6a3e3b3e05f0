"""What is said in the benchmark: a stored history, and the model's replies."""

import time

from tests.support.provider import call

EVENTS_A_TURN = 4


def history(events):
    """Turns of a question, a tool call, its result and an answer, as ADK's HTTP API takes them."""
    start = time.time() - events
    said = [each for number in range(1, events // EVENTS_A_TURN + 1) for each in _turn(number)]
    return [{**event, "id": f"event-{n}", "timestamp": start + n} for n, event in enumerate(said)]


def last_answer(events):
    """Its end, after the figure, which Turnscope puts in an element of its own."""
    return f"degrees in {_town(events // EVENTS_A_TURN)}."


def weather_reply(request):
    """Calls the tool, and then answers."""
    if request["messages"][-1]["role"] == "tool":
        return "Clear and 21 degrees."
    return call("get_weather", city="Oslo")


def _town(number):
    """With no digits, which would be marked as a figure too."""
    return "Town" + str(number).translate(str.maketrans("0123456789", "abcdefghij"))


def _turn(number):
    def event(author, role, part):
        content = {"role": role, "parts": [part]}
        return {"author": author, "invocationId": f"e-{number}", "content": content}

    city, tool = _town(number), {"id": f"call-{number}", "name": "get_weather"}
    # The first is empty, so that the header has something to count, at the far end of the log.
    result = {"city": city, "sky": "clear", "celsius": 21} if number > 1 else {}
    return [
        event("user", "user", {"text": f"What is the weather in {city}?"}),
        event("weather", "model", {"functionCall": {**tool, "args": {"city": city}}}),
        event("weather", "user", {"functionResponse": {**tool, "response": result}}),
        event("weather", "model", {"text": f"Clear and 21 degrees in {city}."}),
    ]
