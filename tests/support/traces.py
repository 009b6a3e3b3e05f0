"""Makes spans with real libraries, and encodes them as their exporters do."""

import json
import time
from base64 import b64decode

from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.support.provider import Reply, call

QUESTION, ANSWER = "What does a ticket cost?", "A ticket costs 14.50 euros."
FARES = [{"item": "ticket", "euros": 14.5}]


class Recorder:
    """A tracer provider that is not the process's own, with the spans that it has ended."""

    def __init__(self):
        self._exporter = InMemorySpanExporter()
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.provider.add_span_processor(SimpleSpanProcessor(self._exporter))

    @property
    def spans(self):
        return list(self._exporter.get_finished_spans())

    def span(self, name, attributes=None):
        return self.provider.get_tracer("test").start_as_current_span(name, attributes=attributes)


def as_protobuf(spans):
    return encode_spans(spans).SerializeToString()


def as_json(spans):
    def with_hex_ids(fields):
        ids = fields.keys() & {"traceId", "spanId", "parentSpanId"}
        return fields | {name: b64decode(fields[name]).hex() for name in ids}

    text = json.dumps(MessageToDict(encode_spans(spans), use_integers_for_enums=True))
    return json.dumps(json.loads(text, object_hook=with_hex_ids)).encode()


def pydantic_agent(provider, recorder, tools=(), name="clerk", **settings):
    from pydantic_ai import Agent
    from pydantic_ai.models.instrumented import InstrumentationSettings
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("m", provider=OpenAIProvider(provider.url, api_key=provider.key))
    agent = Agent(model, name=name, tools=tools, instructions="Look first.")
    agent.instrument = InstrumentationSettings(tracer_provider=recorder.provider, **settings)
    return agent


async def clerk_spans(provider, result=FARES, question=QUESTION, **settings):
    """The spans of a pydantic-ai agent whose one tool returns or raises the result."""

    def lookup(item: str):
        time.sleep(0.01)
        if isinstance(result, Exception):
            raise result
        return result

    recorder = Recorder()
    provider.reset()
    provider.queue(
        Reply(calls=[call("lookup", item="ticket")], prompt_tokens=2000, cached_tokens=1536),
        Reply(ANSWER),
    )
    try:
        await pydantic_agent(provider, recorder, [lookup], **settings).run(question)
    except Exception as error:
        if error is not result:
            raise
    return recorder.spans
