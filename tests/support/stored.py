"""Writes logs through a session service, with no agent."""

from webui.log.storage import SessionKey, is_shared
from webui.runtime.events import Event, EventDetails, ModelCall, TurnEnded, TurnStarted

KEY = SessionKey("shop", "ann", "s1")
AT = KEY._asdict()


def reply(text, request=None, *, author="clerk", **fields):
    call = ModelCall(model="m", request=request)
    return Event(author=author, message=text, turnscope=EventDetails(model_call=call), **fields)


def chat_request(session, instruction="Be brief."):
    messages = [
        {"role": "user" if event.author == "user" else "assistant", "content": event.text}
        for event in session.events
    ]
    return {
        "model": "m",
        "messages": [{"role": "system", "content": instruction}, *messages],
        "tools": [{"type": "function", "function": {"name": "look_up"}}],
        "stream": True,
    }


async def add_turn(service, question, answer, *, key=KEY, instruction="Be brief.", **reply_fields):
    """Adds four entries as a Runner would, and returns the request of the third."""
    async with service.claim(**key._asdict()):
        session = await service.get_session(**key._asdict())
        number = len(session.events) // 2 + 1
        turn = {"invocation_id": f"e-{number}"}
        shared = {name: value for name, value in session.state.items() if is_shared(name)}
        await service.append_note(session, TurnStarted(number=number, shared_state=shared, **turn))
        await service.append_event(session, Event(author="user", message=question, **turn))
        request = chat_request(session, instruction)
        event = await service.append_event(session, reply(answer, request, **turn, **reply_fields))
        ended = TurnEnded(outcome="answered", answer_seq=event.seq, **turn)
        await service.append_note(session, ended)
        return request
