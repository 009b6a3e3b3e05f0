"""Measures how often real runs are warned of, and how many of their failed results are noticed."""

import hashlib
import json

from tests.support.logs import Log
from webui.insights.flags import flag_of
from webui.insights.verdicts import Verdicts


def is_held_out(run):
    """A third of the tasks, set aside before any rule was written."""
    return int(hashlib.sha256(str(run["task_id"]).encode()).hexdigest(), 16) % 3 == 0


def log_of(messages):
    """Turns chat-completions messages into a log. A result gives only its text, as on the wire."""
    log, calls, instruction = Log(), {}, None
    for message in messages:
        if message["role"] == "system":
            instruction = message["content"]
        elif message["role"] == "user":
            log.ask(message["content"])
        elif message["role"] == "tool":
            log.result(calls[message["tool_call_id"]], message["content"] or "")
        else:
            first = {"instruction": instruction}
            if instruction and message.get("tool_calls"):
                log.reply("", call=first)
            for call in message.get("tool_calls") or ():
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                calls[call["id"]] = log.call(name, json.loads(arguments))
            if not message.get("tool_calls"):
                log.answer(message["content"] or "", call=first)
            instruction = None
    return log


def is_warned_of(run):
    """Whether `turnscope run` would not exit with 0 for one of its turns."""
    verdicts = Verdicts(log_of(run["messages"])).values()
    return any(each.is_warning for each in verdicts)


def noticed(run):
    """For each result that the data calls an error, whether its text alone gets a flag."""
    failed = (each for each in run["messages"] if each.get("is_error"))
    return [flag_of(each["content"], {}).outcome != "ok" for each in failed]
